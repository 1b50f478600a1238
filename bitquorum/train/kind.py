"""What training needs from a kind of neuron."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bitquorum.spec.kinds import AnyMember
from bitquorum.spec.resolved import ResolvedDesign
from bitquorum.spec.schema import Schema
from bitquorum.spec.settings import Design
from bitquorum.train.objective import Objective


class Weights(Protocol):
    """All that the members have learned. It depends on no stream or voter setting, so designs can share it."""

    def members(self, design: ResolvedDesign, rng: np.random.Generator) -> tuple[AnyMember, ...]:
        """Freeze the weights into members, and give them sources with random seeds."""


class KindTrainer(Protocol):
    """Sizes and trains members of one kind of neuron."""

    def sizes(self, design: Design, schema: Schema, rows: int) -> Iterator[dict[str, Any]]:
        """Yield values for the settings that depend on the kind: first the usual ones, then ever smaller networks."""

    def sketch(self, design: ResolvedDesign, schema: Schema) -> AnyMember:
        """Return an untrained member that is about as large as a trained one, for the LUT estimate."""

    def learn(self, design: ResolvedDesign, codes: NDArray[np.uint16], objective: Objective) -> Weights:
        """Train all the members on these rows."""
