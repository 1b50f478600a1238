"""A regression's loss, which is the squared error of a score, or on a shifted log scale the gamma deviance.

Squared error makes a score the mean of the logarithms. Where most targets are 0 that stands for next to nothing, and
the predictions would add up to a small part of the true total. The gamma deviance, `r - 1 - log(r)` for the ratio `r`
of a shifted target to its prediction, is least at the mean of the targets themselves. For small errors the two agree.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.task import Units
from bitquorum.train.objective import Floats

_MOST_LOG_RATIO = 7
"""A target pulls no harder than one that is about a thousand times its prediction, so that no step overflows."""


def gradient(units: Sequence[Units], scores: Floats, wanted: Floats) -> Floats:
    """Return the gradient of the loss on the scores. The last axis runs over the targets."""
    errors = scores - wanted
    for k, own in enumerate(units):
        if own.shift:
            errors[..., k] = -np.expm1(_log_ratios(own, errors[..., k])) / own.scale
    return errors


def residuals(units: Sequence[Units], scores: NDArray[Any], wanted: NDArray[Any]) -> NDArray[np.float64]:
    """Return the signed errors whose squares are the loss. The last axis runs over the targets."""
    errors = np.asarray(scores - wanted, np.float64)
    for k, own in enumerate(units):
        if own.shift:
            logs = _log_ratios(own, errors[..., k])
            errors[..., k] = -np.sign(logs) * np.sqrt(2 * (np.expm1(logs) - logs)) / own.scale
    return errors


def _log_ratios(units: Units, errors: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.minimum(-units.scale * errors, _MOST_LOG_RATIO))
