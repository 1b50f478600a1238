"""What training minimises, as a gradient on the scores per tick."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from bitquorum.train.descent import Loss
from bitquorum.train.network import Floats

_SMOOTHING = 0.05
_OUTPUT_HEADROOM = 0.75
"""Room on each side of the targets' range, as a share of it. A score cannot leave its lanes' range."""


def sharpness(lanes: int) -> float:
    """Logits per unit of score. Lower values ask for wider margins, which need more lanes to make."""
    return float(15 / np.sqrt(lanes))


def class_shares(classes: NDArray[np.int64], count: int) -> Floats:
    """Smoothed one-hot targets. Smoothing stops the easy rows from using up the lanes."""
    return np.eye(count, dtype=np.float32)[classes] * (1 - _SMOOTHING) + _SMOOTHING / count


def cross_entropy(shares: Floats, lanes: int) -> Loss:
    """Against target shares of shape (rows, classes), or (members, rows, classes) to give each member its own."""
    gain = sharpness(lanes)

    def gradient(scores: Floats, rows: NDArray[np.intp]) -> Floats:
        error: Floats = softmax(gain * scores, axis=2) - _targets(shares, rows)
        return error

    return gradient


def squared_error(targets: Floats) -> Loss:
    """Against scores per tick, shaped as for `cross_entropy`."""
    return lambda scores, rows: scores - _targets(targets, rows)


def _targets(targets: Floats, rows: NDArray[np.intp]) -> Floats:
    return targets[rows] if targets.ndim == 2 else targets[np.arange(len(rows))[:, None], rows]


@dataclass(frozen=True)
class Units:
    """A score per tick stands for `offset + scale * score` in the user's units."""

    offset: float
    scale: float

    @classmethod
    def of(cls, targets: NDArray[np.float64], lanes: int) -> Self:
        span = float(np.ptp(targets)) or 1.0
        return cls(float(targets.min()) - _OUTPUT_HEADROOM * span, (1 + 2 * _OUTPUT_HEADROOM) * span / lanes)

    def scores(self, targets: NDArray[np.float64]) -> Floats:
        return ((targets - self.offset) / self.scale).astype(np.float32)[..., None]
