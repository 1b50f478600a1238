"""What training minimises, as a gradient on the scores per tick."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from bitquorum.train.descent import Loss
from bitquorum.train.network import Floats

_SMOOTHING = 0.05
_ONE_AGAINST_REST = 0.3
"""Softmax alone lets each member shift all its scores at will. This term anchors them, so they can be compared."""
_OUTPUT_HEADROOM = 1.5
"""Room on each side of the targets' range, as a share of it. A score cannot leave its lanes' range."""
_OUTPUT_SPREAD = 0.3
"""The most lanes that the targets' standard deviation may span. With more, the output neuron runs out of weight."""


def sharpness(lanes: int, margin: float) -> float:
    """Logits per unit of score. A lower value asks for wider gaps between scores, which more lanes can make."""
    return float(15 / np.sqrt(lanes) / margin)


def smoothed(shares: NDArray[np.floating]) -> Floats:
    """Target shares with classes on the last axis. Smoothing stops the easy rows from using up the lanes."""
    return np.asarray(shares * (1 - _SMOOTHING) + _SMOOTHING / shares.shape[-1], np.float32)


def cross_entropy(shares: Floats, lanes: int, margin: float) -> Loss:
    """Against target shares of shape (rows, classes), or (members, rows, classes) to give each member its own."""
    gain = sharpness(lanes, margin)

    def gradient(scores: Floats, rows: NDArray[np.intp]) -> Floats:
        logits, wanted = gain * (scores - lanes / 2), _targets(shares, rows)
        error: Floats = softmax(logits, axis=2) - wanted + _ONE_AGAINST_REST * (expit(logits) - wanted)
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
        scale = max((1 + 2 * _OUTPUT_HEADROOM) * span / lanes, float(targets.std()) / _OUTPUT_SPREAD)
        return cls(float(targets.min()) + (span - scale * lanes) / 2, scale)

    def scores(self, targets: NDArray[np.float64]) -> Floats:
        return ((targets - self.offset) / self.scale).astype(np.float32)[..., None]
