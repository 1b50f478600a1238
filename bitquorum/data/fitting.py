"""What is learned from the training rows: ranges, fills, and which columns tell most."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.data.categories import ABSENT, Categories
from bitquorum.data.columns import Column
from bitquorum.data.table import counted
from bitquorum.spec.schema import Input

_OUTLIER_SHARE = 0.02
_SCORED_ROWS = 20_000
_BINS = 8


@dataclass(frozen=True)
class Fit:
    """The inputs that one column becomes."""

    inputs: tuple[Input, ...]
    filling: str
    """What a missing cell takes, in words."""
    note: str | None = None


def fit_column(name: str, column: Column, rows: NDArray[np.intp], headroom: float) -> Fit | str:
    """Fit a column to the training rows, or give the reason why it is of no use."""
    if isinstance(column, Categories):
        seen = column.seen(rows)
        if len(seen) < 2:
            return "constant" if seen else "empty"
        index = column.index[rows]
        commonest = column.names[np.bincount(index[index != ABSENT]).argmax()]
        inputs = (Input(column=name, low=0, high=1, fill=float(text == commonest), category=text) for text in seen)
        return Fit(tuple(inputs), f'the commonest category, "{commonest}"')

    values = column[rows].astype(np.float64)
    values = np.sort(values[~np.isnan(values)])
    if not len(values) or values[0] == values[-1]:
        return "constant" if len(values) else "empty"
    median = float(np.median(values))
    low, high = _range(values, median)
    note = None
    if outliers := np.count_nonzero((values < low) | (values > high)):
        note = (
            f'Column "{name}" runs from {values[0]:g} to {values[-1]:g}. Its range is narrowed to {low:g} to {high:g}, '
            f"which clips {counted(int(outliers), 'far outlier')}."
        )
    room = headroom * (high - low)
    return Fit((Input(column=name, low=low - room, high=high + room, fill=median),), f"the median, {median:g}", note)


def _range(ordered: NDArray[np.float64], median: float) -> tuple[float, float]:
    """From the least to the greatest value, unless a few far ones would leave the rest an eighth of the codes."""
    whole = float(ordered[0]), float(ordered[-1])
    # In a sparse column the rare values are the signal, so they are judged among themselves, and more leniently.
    others = ordered[ordered != median]
    sparse = 2 * len(others) < len(ordered)
    judged = others if sparse else ordered
    if len(judged) < (20 if sparse else 10):
        return whole
    few = max(1, int(_OUTLIER_SHARE * len(judged)), min(3, len(judged) // 20))
    low, high = min(judged[few], median), max(judged[-1 - few], median)
    span = high - low
    if span == 0 or whole[1] - whole[0] <= (64 if sparse else 8) * span:
        return whole
    near = ordered[(ordered >= low - span) & (ordered <= high + span)]
    return float(near[0]), float(near[-1])


def most_telling(
    columns: dict[str, Column], targets: NDArray[Any], rows: NDArray[np.intp], count: int, seed: int
) -> set[str]:
    """The columns that share most information with the target. Unlike a correlation, that also sees y = x^2."""
    picked = np.random.default_rng(seed).permutation(len(rows))[:_SCORED_ROWS]
    outcome = _binned(targets[picked]) if targets.dtype.kind == "f" else targets[picked]
    scores = {}
    for name, column in columns.items():
        bins = column.index[rows[picked]] - ABSENT if isinstance(column, Categories) else _binned(column[rows[picked]])
        scores[name] = _information(bins, outcome)
    return set(sorted(scores, key=lambda name: -scores[name])[:count])


def _binned(values: NDArray[Any]) -> NDArray[np.intp]:
    values = values.astype(np.float64)
    present = ~np.isnan(values)
    if not present.any():
        return np.zeros(len(values), dtype=np.intp)
    values[~present] = np.median(values[present])
    edges = np.unique(np.quantile(values, np.linspace(0, 1, _BINS + 1)[1:-1], method="lower"))
    # A value that fills several quantiles, such as a blank pixel's, gets a bin of its own.
    heavy = [edge for edge in edges if np.mean(values == edge) >= 1 / _BINS]
    return np.searchsorted(edges, values) + np.searchsorted(heavy, values, side="right")


def _information(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Mutual information, less what chance alone gives a table of this size (Miller and Madow)."""
    width = int(second.max()) + 1
    joint = np.bincount(first * width + second, minlength=(int(first.max()) + 1) * width).reshape(-1, width)

    def entropy(counts: NDArray[Any]) -> float:
        shares = counts[counts > 0] / len(first)
        return float(-np.sum(shares * np.log(shares)) + (len(shares) - 1) / (2 * len(first)))

    return entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint)
