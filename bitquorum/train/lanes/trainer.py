"""Lane neurons as a kind that training can use."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum import progress
from bitquorum.spec.lanes.member import LaneMember
from bitquorum.spec.resolved import ResolvedDesign
from bitquorum.spec.schema import Schema
from bitquorum.spec.settings import Design
from bitquorum.train.kind import KindTrainer
from bitquorum.train.lanes import sizes, wiring
from bitquorum.train.lanes.descent import Schedule, descend
from bitquorum.train.lanes.freeze import LaneWeights
from bitquorum.train.objective import Objective
from bitquorum.train.split import bootstrap

_RATE = 0.02


def schedule(design: ResolvedDesign) -> Schedule:
    """Return the schedule for training a design from random weights."""
    stream_noise = sizes.USUAL[design.data.task].stream_noise
    return Schedule(design.train.steps, _RATE, design.train.input_noise, stream_noise, design.network.dropout)


class LaneTrainer(KindTrainer):
    """Trains networks in floating point that keep to the limits of the lanes."""

    def sizes(self, design: Design, schema: Schema, rows: int) -> Iterator[dict[str, Any]]:
        return sizes.sizes(design, schema, rows)

    def sketch(self, design: ResolvedDesign, schema: Schema) -> LaneMember:
        return sizes.sketch(design, schema)

    def learn(self, design: ResolvedDesign, codes: NDArray[np.uint16], objective: Objective) -> LaneWeights:
        rng = np.random.default_rng([design.seed, 2])
        layers = wiring.untrained(design, codes, objective.outputs, rng)
        layers[-1].centres[:] = objective.start
        draws = bootstrap(design.ensemble, len(codes), rng)
        with progress.task("Training", design.train.steps) as advance:
            descend(layers, codes, design.data.bits, draws, objective, schedule(design), rng, advance)
        return LaneWeights(layers)
