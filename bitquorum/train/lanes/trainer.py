"""Lane neurons as a kind that training can use."""

from collections.abc import Callable, Iterator
from itertools import accumulate

import numpy as np

from bitquorum import progress
from bitquorum.circuit.kinds import AnyMember
from bitquorum.circuit.lanes.member import LaneMember
from bitquorum.circuit.schema import Schema
from bitquorum.data.encoding import Rows
from bitquorum.settings.design import Design
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train.kind import Candidates, Changes, KindTrainer, Learned, Lesson
from bitquorum.train.lanes import sizes
from bitquorum.train.lanes.descent import Schedule, descend
from bitquorum.train.lanes.network import untrained
from bitquorum.train.lanes.streams import choose_streams
from bitquorum.train.lanes.weights import LaneWeights

_BYTES_PER_WEIGHT = 32
"""Every weight that a neuron could keep has a value, a gradient, two moments, masks and a rank for pruning."""


class LaneTrainer(KindTrainer):
    """Trains networks in floating point that keep to the limits of the lanes."""

    learns_its_streams = False
    learns_from_strays = True
    most_shrinkage = 3  # Training may zero many of the weights.

    def sizes(self, design: Design, schema: Schema, rows: int) -> Iterator[Changes]:
        return sizes.sizes(design, schema, rows)

    def candidates(self, design: Design, schema: Schema, rows: Rows) -> Candidates:
        return sizes.candidates(design, schema)

    def sketch(self, design: ResolvedDesign, schema: Schema) -> LaneMember:
        return sizes.sketch(design, schema)

    def training_bytes(self, design: ResolvedDesign, schema: Schema) -> int:
        widths = [len(schema.inputs), *design.network.hidden, schema.outputs]
        read = accumulate(widths) if design.network.wiring == "random" else widths
        weights = sum(neurons * streams for neurons, streams in zip(widths[1:], read, strict=False))
        return _BYTES_PER_WEIGHT * design.ensemble.members * weights

    def members(
        self, design: Design, schema: Schema, learned: Learned, rows: Rows, resolve: Callable[[Changes], ResolvedDesign]
    ) -> tuple[ResolvedDesign, tuple[AnyMember, ...]]:
        with progress.task("Choosing streams and seeds"):
            resolved, ensemble = choose_streams(design, schema, learned, rows, resolve)
        return resolved, ensemble.members

    def learn(self, design: ResolvedDesign, lesson: Lesson, title: str) -> LaneWeights:
        rng = np.random.default_rng([design.seed, 2])
        layers = untrained(design, lesson.codes, lesson.objective.outputs, rng)
        layers[-1].centres[:] = lesson.objective.start
        with progress.task(title, design.train.steps) as advance:
            descend(layers, lesson, design.data.bits, Schedule.of(design), rng, advance)
        return LaneWeights(layers, lesson.objective.loss.units)
