"""Layers of lane neurons, with the latency and the LUTs of their circuits in `hdl.lanes.layer`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from bitquorum.circuit.pipeline import Costs, count_clocks, count_steps
from bitquorum.circuit.source import Source
from bitquorum.record import Record
from bitquorum.settings import limits


class Tap(NamedTuple):
    """A lane carries `stream` for `|weight|` phases, inverted if the weight is negative.

    Streams are numbered through the member: first the inputs, and then the neurons layer by layer.
    """

    stream: int
    weight: int


class Lane(Record):
    """One bit in each tick. Its phases go to the taps in turn, then `ones` of them carry 1, and the rest carry 0."""

    taps: tuple[Tap, ...] = ()
    ones: int = Field(0, ge=0)

    def windows(self) -> Iterator[tuple[Tap, int, int]]:
        """Yield each tap with its first phase and the phase after its last."""
        start = 0
        for tap in self.taps:
            yield tap, start, start + abs(tap.weight)
            start += abs(tap.weight)

    @property
    def tapped(self) -> int:
        """The number of phases that the taps own."""
        return sum(abs(tap.weight) for tap in self.taps)

    def luts(self, phases: int) -> int:
        """Count the LUTs of the lane's chain of multiplexers, of which the first LUT holds two."""
        has_both_constants = 0 < self.ones < phases - self.tapped
        pieces = len(self.taps) + (1 if has_both_constants else 0)
        return pieces - 1 if pieces > 1 else pieces


class Neuron(Record):
    """A neuron, which counts its lanes in each tick and adds `bias` to the count."""

    lanes: tuple[Lane, ...] = Field(min_length=1, max_length=limits.LANES)
    bias: int = Field(0, le=0, ge=-limits.LANES)
    """The whole part of the bias. The lanes' constant phases carry the fraction."""

    def taps(self) -> Iterator[Tap]:
        """Yield the taps of all the lanes."""
        for lane in self.lanes:
            yield from lane.taps


class Layer(Record):
    """Neurons that share a source of phases. They may read any earlier stream."""

    source: Source
    neurons: tuple[Neuron, ...] = Field(min_length=1)
    state_bits: int = Field(ge=0, le=12)
    """The width of a hidden neuron's state. The last layer has none, since its counts add up to the scores."""

    @property
    def phases(self) -> int:
        """The number of steps in a weight of 1."""
        return 1 << self.source.bits

    @property
    def lanes(self) -> int:
        """The number of lanes that each neuron has."""
        return len(self.neurons[0].lanes)

    @property
    def is_hidden(self) -> bool:
        """Whether the neurons have a state and give streams, and not counts."""
        return self.state_bits > 0

    @property
    def steps_at_once(self) -> bool:
        """Whether a neuron is small enough to count its lanes and step its state in one clock, by truth tables."""
        return self.is_hidden and self.lanes <= 3 and self.state_bits <= 3

    @property
    def latency(self) -> int:
        """The clocks from the streams that the layer reads to its own streams, or to its counts if it is the last."""
        selecting, stepping = 1, 1
        if self.steps_at_once:
            return selecting + stepping
        return selecting + count_clocks(self.lanes) + (stepping if self.is_hidden else 0)

    def lane_luts(self, neurons: Sequence[Neuron]) -> int:
        """Estimate the LUTs of these neurons' lanes, with the comparisons of the phase that they share."""
        lanes = [lane for neuron in neurons for lane in neuron.lanes]
        edges = {stop for lane in lanes for _, _, stop in lane.windows()} - {self.phases}
        return sum(lane.luts(self.phases) for lane in lanes) + round(len(edges) * max(1, self.source.bits / 3.5))

    def flip_flops(self, neurons: Sequence[Neuron]) -> int:
        """Estimate the flip-flops of these neurons. Equal lanes share one, and a constant lane needs none."""
        lanes = {lane for neuron in neurons for lane in neuron.lanes if lane.taps or 0 < lane.ones < self.phases}
        edges = {stop for lane in lanes for _, _, stop in lane.windows()}
        counting = 0 if self.steps_at_once else sum(step.bits for step in count_steps(self.lanes))
        return len(edges) + len(lanes) + len(neurons) * (counting + self.state_bits)

    def neuron_luts(self, costs: Costs) -> int:
        """Estimate the LUTs with which one neuron counts its lanes and steps its state."""
        if not self.is_hidden:
            return costs.count(self.lanes)
        if self.steps_at_once:
            return costs.count(self.lanes) + 2 * (self.state_bits - 1)
        count_bits = self.lanes.bit_length()
        # Up to four lanes go straight into the tables that add the bias.
        counting = count_bits + (costs.count(self.lanes) if self.lanes > 4 else 0)
        return counting + costs.adder(max(self.state_bits, count_bits) + 2) + 1

    @model_validator(mode="after")
    def _lanes_fit(self) -> Self:
        for neuron in self.neurons:
            if len(neuron.lanes) != self.lanes or any(lane.tapped + lane.ones > self.phases for lane in neuron.lanes):
                raise ValueError("a neuron's lanes do not match its layer")
        return self
