"""Spiking neurons as a kind that training can use. The model's own learning rule does the training."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
from numpy.typing import NDArray

from bitquorum import progress
from bitquorum.circuit.kinds import AnyMember
from bitquorum.circuit.schema import Schema
from bitquorum.circuit.source import Lfsr
from bitquorum.circuit.spiking.member import THRESHOLD_FRACTION_BITS, SpikingMember
from bitquorum.circuit.task import Units
from bitquorum.circuit.words import Codes
from bitquorum.data.encoding import Rows
from bitquorum.errors import InputError
from bitquorum.model.spiking.learning import learn, neuron_matches
from bitquorum.settings import design_file
from bitquorum.settings.design import Design
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train.kind import Candidates, Changes, FinishedWeights, KindTrainer, Lesson
from bitquorum.train.sources import even_sources

_USUAL_BITS, _USUAL_NEURONS, _NEURONS_PER_CLASS, _ROWS_PER_NEURON = 4, 96, 6, 8
_GROUPS = 4
"""The inputs take this many sources in turn."""
_LFSR_BITS = 31
_STEP_ROWS, _BATCH_ROWS = 64, 1 << 16
_CROSSINGS = 10
"""By default a neuron wins this many rows for each value that a weight can have."""
_RISE = 0.01
"""A win raises a neuron's threshold by this share of the most matches that it can have."""
_LOGITS = 100
"""For `predict_proba`, matching every input is worth this many logits more than matching none."""
_MOST_NAMING_ROWS = 100_000
_NAMING_BATCH = 1000
"""To name the neurons, this many rows are matched at once."""


def named(member: SpikingMember, codes: Codes, labels: NDArray[np.intp]) -> SpikingMember:
    """Give each neuron the label that it wins most often among these rows.

    The row that it matches best settles a tie. That also names a neuron that wins none, as many do if labels are few.
    """
    codes, labels = codes[:_MOST_NAMING_ROWS], labels[:_MOST_NAMING_ROWS]
    batches = np.array_split(codes, len(codes) // _NAMING_BATCH + 1)
    matches = np.concatenate([neuron_matches(member, batch) for batch in batches])
    wins = np.zeros((member.neurons, member.outputs))
    np.add.at(wins, (matches.argmax(axis=1), labels), 1)
    wins[np.arange(member.neurons), labels[matches.argmax(axis=0)]] += 0.5
    return member.replaced(names=tuple(wins.argmax(axis=1).tolist()))


def _untrained(design: ResolvedDesign, inputs: int, classes: int, rng: np.random.Generator) -> SpikingMember:
    bits, length, neurons = design.data.bits, design.stream.length, design.network.hidden[0]
    groups = min(inputs, _GROUPS, _LFSR_BITS // bits)
    return SpikingMember(
        inputs=inputs,
        code_bits=bits,
        length=length,
        classes=classes,
        names=(0,) * neurons,
        input_sources=even_sources(design.stream.source, [bits] * groups, bits, length, 1, rng),
        learning_lfsr=Lfsr.maximal(_LFSR_BITS, groups * bits),
        decay=max(1, round(_RISE * inputs * length * 2**THRESHOLD_FRACTION_BITS / neurons)),
        weights=rng.integers(1 << bits, size=(neurons, inputs)).tolist(),
        thresholds=(0,) * neurons,
        learning_state=int(rng.integers(1, 1 << _LFSR_BITS)),
    )


class SpikingTrainer(KindTrainer):
    """Lets each member organise itself on its own order of the rows, and then names its neurons by the labels."""

    learns_its_streams = True
    most_shrinkage = 1.25

    def sizes(self, design: Design, schema: Schema, rows: int) -> Iterator[Changes]:
        if schema.task == "regress":
            raise InputError(
                'network.neuron = "spiking" is for classes, and this is a regression. '
                'Set network.neuron = "lanes", or data.task = "classify"'
            )
        inputs, classes = len(schema.inputs), len(schema.labels)
        if design.network.fan_in not in (None, "all", inputs):
            raise InputError("a spiking neuron reads every input. Remove network.fan_in, or set data.features")
        usual = min(max(_USUAL_NEURONS, _NEURONS_PER_CLASS * classes), max(2 * classes, rows // _ROWS_PER_NEURON))
        (neurons,) = design.network.hidden or (usual,)
        chosen = {
            "network.hidden": (neurons,),
            "stream.length": max(2, 2 ** (schema.bits - 1)),
            "stream.source": "lfsr",
            "train.steps": ceil(_CROSSINGS * neurons * 2**schema.bits / _STEP_ROWS),
            "train.input_noise": 0,
        }
        yield chosen | design_file.given(design) | {"network.fan_in": inputs}

    def candidates(self, design: Design, schema: Schema, rows: Rows) -> Candidates:
        return Candidates(noises=[{}], shapes=[{"data.bits": _USUAL_BITS}])

    def sketch(self, design: ResolvedDesign, schema: Schema) -> SpikingMember:
        return _untrained(design, len(schema.inputs), len(schema.labels), np.random.default_rng(0))

    def training_bytes(self, design: ResolvedDesign, schema: Schema) -> int:
        # Weights are kept as Python's integers. A member matches the spikes of its neurons with those of some rows.
        inputs, neurons = len(schema.inputs), design.network.hidden[0]
        spikes = design.stream.length * inputs * (neurons + _NAMING_BATCH)
        return 16 * design.ensemble.members * neurons * inputs + 6 * spikes

    def learn(self, design: ResolvedDesign, lesson: Lesson, title: str) -> FinishedWeights:
        inputs, classes = lesson.codes.shape[1], lesson.objective.outputs
        seeds = ([design.seed, 2, number] for number in range(len(lesson.draws)))
        return self.relearn(
            design, lesson, [_untrained(design, inputs, classes, np.random.default_rng(seed)) for seed in seeds]
        )

    def relearn(self, design: ResolvedDesign, lesson: Lesson, members: Sequence[AnyMember]) -> FinishedWeights:
        codes, wanted, trained = lesson.codes, lesson.objective.wanted, []
        by_member = np.broadcast_to(wanted, (len(members), *wanted.shape[-2:]))
        with progress.task("Learning", len(members)) as advance:
            for number, (member, draws, shares) in enumerate(zip(members, lesson.draws, by_member, strict=True)):
                rng, count = np.random.default_rng([design.seed, 8, number]), _STEP_ROWS * design.train.steps
                order = np.concatenate([rng.permutation(draws) for _ in range(count // len(draws) + 1)])[:count]
                organised = SpikingMember.of(member)
                for start in range(0, count, _BATCH_ROWS):
                    _, organised = learn(organised, codes[order[start : start + _BATCH_ROWS]])
                # A row with no label wants the same of every output.
                labelled = np.flatnonzero(np.ptp(shares, axis=1) > 0)
                trained.append(named(organised, codes[labelled], shares[labelled].argmax(axis=1)))
                advance()
        return FinishedWeights(tuple(trained), (Units(0, _LOGITS / codes.shape[1]),))
