"""What training minimises, as a gradient on the scores per tick."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Units:
    """A score per tick stands for `offset + scale * score`. That is a logit, or a value in the user's units."""

    offset: float
    scale: float


@dataclass(frozen=True)
class Objective:
    """A loss on the members' scores per tick."""

    wanted: Floats
    """What each output should give, with shape (rows, outputs), or (members, rows, outputs) if the members differ."""
    error: Callable[[Floats, Floats], Floats]
    """This takes scores and what is wanted of them, and gives the gradient of the loss on the scores."""
    units: Units
    start: float
    """The score per tick that an untrained member should give."""

    @property
    def outputs(self) -> int:
        """The number of scores that each member gives."""
        return int(self.wanted.shape[-1])

    def gradient(self, scores: Floats, rows: NDArray[np.intp]) -> Floats:
        """Return the gradient on scores of shape (members, batch, outputs), for row numbers of (members, batch)."""
        if self.wanted.ndim == 2:
            return self.error(scores, self.wanted[rows])
        return self.error(scores, self.wanted[np.arange(len(rows))[:, None], rows])
