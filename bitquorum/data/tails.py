"""The shape of a regression's targets: whether they are skewed, and whether any is mistyped or rare."""

import numpy as np
from numpy.typing import NDArray

_SKEWED = 2
"""This is the skewness of an exponential distribution."""
_LEAST_VALUES = 20
_MOST_MISTYPED = 2
"""More far values than this on one side bear each other out."""
_FAR = 2
"""A far value lies more than this many times the others' range outside that range."""
_NINES = 999, 999.9, 9999, 9999.9, 99_999, 999_999
_RARE_SHARE = 0.05
_TAIL_STEPS, _LEAST_TAIL_STEPS = 20, 3
_SURPRISE = 8
"""A real tail takes a step of this many times its usual one in only a few tables in a thousand."""


def _bulk(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Pull in the outermost hundredth on each side. From 20 values up, that is at least one."""
    ordered, outermost = np.sort(values), max(int(len(values) >= _LEAST_VALUES), len(values) // 100)
    return values.clip(ordered[outermost], ordered[-1 - outermost])


def wants_log_scale(targets: NDArray[np.float64]) -> bool:
    """Tell whether no target is negative, and they have a long tail that is more than a few stray values."""
    from scipy.stats import skew

    bulk = _bulk(targets)
    return bool(targets.min() >= 0 and np.ptp(bulk) and skew(bulk / bulk.max()) > _SKEWED)


def log_shift(targets: NDArray[np.float64]) -> float:
    """Return what is added to targets before their logarithm is taken, which is nothing unless some are 0.

    Below the shift the scale is nearly linear. So it is a low quantile of the other targets, and rises to their median
    as zeros become the rule.
    """
    zeros = np.mean(targets == 0)
    return float(np.quantile(targets[targets > 0], zeros.clip(0.1, 0.5))) if zeros else 0.0


def believable(targets: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark every target but a marker, or a lone one that is far outside the rest where their tail does not lead."""
    believed = ~_are_markers(targets)
    believed[believed] = _within_reach(targets[believed], _SURPRISE)
    rest = targets[believed]
    if wants_log_scale(rest) and not log_shift(rest):
        # A value can also be far too near to 0. The logarithms have no heavy tail that could vouch for it.
        believed[believed] = _within_reach(np.log(rest), surprise=0)
    return believed


def rare_levels(targets: NDArray[np.float64]) -> list[NDArray[np.bool_]]:
    """Mark the few believable targets that lie far above all the rest, and those far below, if there are any."""
    believed, levels = believable(targets), []
    for values in (targets, -targets):
        ascending = np.sort(values[believed])
        tops = ascending[-1 - int(_RARE_SHARE * len(ascending)) :]
        if len(gaps := np.flatnonzero(np.diff(tops) > _FAR * (tops[:-1] - ascending[0]))):
            levels.append(believed & (values > tops[gaps[0]]))
    return levels


def _are_markers(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark values such as -9999, with which instruments say that they have none, if those are far outside the rest."""
    are_nines = np.isin(np.abs(values), _NINES)
    others = values[~are_nines]
    if len(others) < _LEAST_VALUES or not np.ptp(others):
        return np.zeros(len(values), np.bool_)
    return np.asarray(are_nines & (np.abs(values - values.clip(others.min(), others.max())) > _FAR * np.ptp(others)))


def _within_reach(values: NDArray[np.float64], surprise: float) -> NDArray[np.bool_]:
    return (values <= _greatest_believable(values, surprise)) & (-values <= _greatest_believable(-values, surprise))


def _greatest_believable(values: NDArray[np.float64], surprise: float) -> float:
    """Return the greatest value, or the one below the last one or two if the step up to those is too long.

    Take the logarithms of the heights in descending order. If the tail falls as a power of the height, the step below
    the k-th, times k, is exponentially distributed with the same mean for every k, as in Hill's estimator. A lighter
    tail takes shorter steps at its end. So a heavy tail vouches for its own largest values, and a light one does not.
    """
    descending = np.sort(values)[::-1]
    if len(values) < _LEAST_VALUES:
        return float(descending[0])
    heights = descending[: _MOST_MISTYPED + 1 + np.clip(len(values) // 10, _LEAST_TAIL_STEPS, _TAIL_STEPS)]
    heights = heights - np.quantile(values, 0.1)
    steps = -np.diff(np.log(heights[heights > 0]))
    bottom = _bulk(values).min()
    for count in range(np.clip(len(values) // 100, 1, _MOST_MISTYPED), 0, -1):
        top, later = descending[count], steps[count:]
        if len(later) < _LEAST_TAIL_STEPS:
            continue
        weighted = np.sort(later * np.arange(1, len(later) + 1))
        # In a long tail the longest step is passed over, since it may lead down from a rare level.
        usual_step = np.mean(weighted[:-1] if len(weighted) > _TAIL_STEPS / 2 else weighted)
        is_far = descending[count - 1] - top > _FAR * (top - bottom)
        if is_far and count * steps[count - 1] > surprise * usual_step:
            return float(top)
    return float(descending[0])
