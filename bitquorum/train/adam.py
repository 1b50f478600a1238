"""The Adam optimiser, and the schedule of its learning rate."""

from math import cos, pi

import numpy as np

from bitquorum.jit import njit
from bitquorum.train.objective import Floats

_MEAN_RATE, _SQUARE_RATE = 0.1, 0.01
_WARM_UP, _FIRST_RATE = 0.02, 0.02


def learning_rate(peak: float, done: float) -> float:
    """Return the rate when the share `done` of the steps is over. It warms up, then falls along a cosine to 1%."""
    return peak * min(1, _FIRST_RATE + done / _WARM_UP) * (0.505 + 0.495 * cos(pi * done))


@njit(fastmath=True, error_model="numpy")
def _step(values: Floats, mean: Floats, square: Floats, gradient: Floats, sizes: Floats, rate: np.float32) -> None:
    values, mean, square = values.ravel(), mean.ravel(), square.ravel()
    gradient, sizes = gradient.ravel(), sizes.ravel()
    for i in range(len(values)):
        mean[i] += np.float32(_MEAN_RATE) * (gradient[i] - mean[i])
        square[i] += np.float32(_SQUARE_RATE) * (sizes[i] * sizes[i] - square[i])
        values[i] -= rate * mean[i] / np.sqrt(square[i] + np.float32(1e-18))


class Adam:
    """Changes a contiguous array of `values` in place. `mean` is the running mean of their gradient."""

    def __init__(self, values: Floats) -> None:
        self._values, self.mean, self._square = values, np.zeros_like(values), np.zeros_like(values)
        self._steps = 0

    def step(self, gradient: Floats, rate: float, sizes: Floats | None = None) -> None:
        """Take one step. It is divided by the running root mean square of `sizes`, which by default is the gradient."""
        self._steps += 1
        # Both running means start at 0, which this corrects.
        rate = rate * (1 - (1 - _SQUARE_RATE) ** self._steps) ** 0.5 / (1 - (1 - _MEAN_RATE) ** self._steps)
        _step(self._values, self.mean, self._square, gradient, gradient if sizes is None else sizes, np.float32(rate))
