"""A member made of spiking neurons that compete for each row."""

from collections import Counter
from math import ceil
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, model_validator

from bitquorum.circuit.adder_tree import adder_tree
from bitquorum.circuit.member import MEMORY_BITS, Member
from bitquorum.circuit.pipeline import Costs, comparator_luts, source_flip_flops, source_luts
from bitquorum.circuit.source import Lfsr, Source
from bitquorum.circuit.words import FieldSize, Word
from bitquorum.settings import limits

THRESHOLD_FRACTION_BITS = 8
"""A threshold counts matches, with this many bits after the point."""


class SpikingMember(Member):
    """One layer of winner-take-all neurons.

    In each tick, an input spikes if its code is above a draw, and a weight spikes if it is above the same draw. A
    neuron counts the inputs at which the two match. An output's score is the most matches of any neuron of its name.

    To learn a row, the neuron whose matches are furthest above its threshold fires. In one more tick, with draws of
    its own, each of that neuron's weights rises by 1 if only its input spikes, and falls by 1 if only the weight does.
    Every threshold then falls by `decay`, and the winner's rises by `rise`, so that all neurons get their turn.
    """

    kind: Literal["spiking"] = "spiking"
    code_bits: int = Field(ge=1, le=12)
    length: int = Field(ge=2)
    """The ticks for which each neuron is compared with a row. The neurons take turns."""
    classes: int = Field(ge=2)
    names: tuple[NonNegativeInt, ...] = Field(min_length=2, max_length=limits.NEURONS)
    """The output that each neuron stands for."""
    input_sources: tuple[Source, ...] = Field(min_length=1)
    """The inputs take these sources in turn. They start afresh for each neuron."""
    learning_lfsr: Lfsr
    """Its state has one draw for each source, lowest bits first. It takes one step after each row that is learned."""
    decay: int = Field(ge=1)

    weights: tuple[tuple[NonNegativeInt, ...], ...]
    """Each neuron has one for each input. Learning changes this field and the next two."""
    thresholds: tuple[NonNegativeInt, ...]
    learning_state: int = Field(ge=1)

    @property
    def bits(self) -> int:
        return self.code_bits

    @property
    def neurons(self) -> int:
        """The number of neurons."""
        return len(self.names)

    @property
    def outputs(self) -> int:
        return self.classes

    @property
    def top_count(self) -> int:
        return self.inputs

    @property
    def match_bits(self) -> int:
        """The width of one neuron's matches over all ticks."""
        return (self.inputs * self.length).bit_length()

    @property
    def threshold_bits(self) -> int:
        """The width of a threshold, which stops rising when all its bits are ones."""
        return self.match_bits + THRESHOLD_FRACTION_BITS

    @property
    def rise(self) -> int:
        """What a win adds to a threshold. A neuron that wins just its share of the rows keeps its threshold."""
        return self.decay * self.neurons

    @property
    def neuron_word(self) -> Word:
        """The layout of one neuron in RAM."""
        return Word.of(("weights", self.bits, {"input": self.inputs}), ("threshold", self.threshold_bits, {}))

    @property
    def parts(self) -> int:
        """The pieces in which a neuron is read back. The last holds `learning_state`, whichever neuron is asked for."""
        return ceil(self.neuron_word.bits / MEMORY_BITS) + 1

    @property
    def learning_fields(self) -> list[FieldSize]:
        neuron_bits, part_bits = (self.neurons - 1).bit_length(), (self.parts - 1).bit_length()
        return [("learn", 1, {}), ("read", 1, {}), ("neuron", neuron_bits, {}), ("part", part_bits, {})]

    @property
    def sizes(self) -> tuple[object, ...]:
        return self.kind, self.inputs, self.bits, self.length, self.classes, self.neurons, len(self.sources)

    @property
    def sources(self) -> tuple[Source, ...]:
        return self.input_sources

    def with_sources(self, sources: tuple[Source, ...]) -> Self:
        return self.replaced(input_sources=sources)

    def having_learned(self, weights: NDArray[np.integer], thresholds: NDArray[np.integer], state: int) -> Self:
        """Return the same circuit with other contents in its memory."""
        rows = tuple(map(tuple, weights.tolist()))
        return self.replaced(weights=rows, thresholds=tuple(thresholds.tolist()), learning_state=state)

    @property
    def matching_clocks(self) -> int:
        """The clocks from the start of a neuron's last tick to its matches.

        Reading the RAM takes two. The spikes, comparing them, and the sum over ticks take one each.
        """
        return 5 + adder_tree([0] * self.inputs).latency

    @property
    def latency(self) -> int:
        return (self.neurons - 1) * self.length + self.matching_clocks + 1

    @property
    def shortest_pass(self) -> int:
        # After the ticks, one clock for each neuron writes it back. The last write is four clocks behind its read.
        return self.neurons * (self.length + 1) + self.matching_clocks + 4

    @property
    def block_ram_bits(self) -> int:
        return self.inputs * self.bits + self.threshold_bits

    def luts(self, costs: Costs, passes: int) -> Counter[str]:
        sources = round(sum(source_luts(source, passes) + self.bits for source in self.sources))
        thresholds = 2 * (costs.adder(self.threshold_bits + 1) + self.threshold_bits) + 2 * costs.adder(self.match_bits)
        return Counter(
            encoders=sources + 2 * self.inputs * comparator_luts(self.bits),
            counts=self.inputs + adder_tree([0] * self.inputs).luts,
            learning=self.inputs * (2 * self.bits - 1) + thresholds + self.learning_lfsr.leap + 22 * self.parts,
        )

    def flip_flops(self, passes: int) -> int:
        sources = sum(source_flip_flops(source, passes) + self.bits for source in self.sources)
        # A neuron is read, held and learned, and its threshold waits for its matches.
        neuron = 3 * (self.neuron_word.bits + self.inputs) + self.matching_clocks * self.match_bits
        matching = sum(adder_tree([0] * self.inputs).bits) + (self.outputs + 4) * self.match_bits
        return sources + self.learning_lfsr.width + neuron + matching + MEMORY_BITS

    @model_validator(mode="after")
    def _fits_its_memory(self) -> Self:
        if any(source.bits != self.bits for source in self.sources):
            raise ValueError("the sources do not suit the codes")
        if len(self.sources) * self.bits > self.learning_lfsr.width or self.learning_state >> self.learning_lfsr.width:
            raise ValueError("the LFSR for learning is too narrow")
        if not len(self.weights) == len(self.thresholds) == self.neurons or max(self.names) >= self.classes:
            raise ValueError("the weights, thresholds and names do not match")
        if any(len(own) != self.inputs or max(own) >> self.bits for own in self.weights):
            raise ValueError("the weights do not match the inputs")
        if max(self.thresholds) >> self.threshold_bits:
            raise ValueError("a threshold is out of range")
        return self
