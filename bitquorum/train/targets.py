"""The shape of a regression's targets: whether they are skewed, and whether any is mistyped."""

import numpy as np
from numpy.typing import NDArray

_SKEWED = 2
"""This is the skewness of an exponential distribution."""
_FAR = 2
"""A value is not believed if it lies more than this many times the others' range outside that range."""


def _bulk(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Pull in the outermost hundredth on each side. From 20 values up, that is at least one."""
    ordered, outermost = np.sort(values), max(int(len(values) >= 20), len(values) // 100)
    return values.clip(ordered[outermost], ordered[-1 - outermost])


def wants_log_scale(targets: NDArray[np.float64]) -> bool:
    """Tell whether the targets are all positive, with a long tail that is more than a few stray values."""
    from scipy.stats import skew

    bulk = _bulk(targets)
    return bool(targets.min() > 0 and np.ptp(bulk) and skew(bulk) > _SKEWED)


def believable(targets: NDArray[np.float64], log: bool) -> NDArray[np.bool_]:
    """Mark the targets that are not far outside the rest, as a mistyped one is."""
    values = np.log(targets) if log else targets
    bulk = _bulk(values)
    return np.asarray(np.abs(values - bulk) <= (_FAR * np.ptp(bulk) or np.inf))
