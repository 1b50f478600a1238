"""What a member's scores stand for."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Units:
    """A score per tick stands for `offset + scale * score`. That is a logit, or a value in the user's units."""

    offset: float
    scale: float
    log: bool = False
    """Whether it is the logarithm of such a value."""
    shift: float = 0
    """This is added to the value before its logarithm is taken, so that 0 has a score too."""

    def scores(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the scores that stand for these values. One that has no logarithm is far below all."""
        if self.log:
            values = np.log((values + self.shift).clip(1e-300))
        return (values - self.offset) / self.scale
