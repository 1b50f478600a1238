"""A clock or a key says where in the table a row lies. That tells the labels of this table, and of no other.

A table may also be sorted by a real input, or sweep one in even steps. The rows show the difference: a real input is
needed to explain the target, whereas a clock stands in for a change that the other columns show too.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.columns.identifiers import are_whole, is_named_as_row, is_named_as_time, may_count_rows
from bitquorum.data.evidence import Outcomes, Points, as_points, helps, some_rows

_LEAST_ROWS, _LEAST_VALUES, _LEAST_EVIDENCE, _MOST_ROWS = 5, 20, 40, 20_000
_MOST_RESTARTS = 0.03
"""A clock may go back in this share of its steps, as it does when a logger is reset."""
_WIDEST_MEAN_STEP = 5
_TELLING_REPEATS = 7
"""If chance would repeat this many values, a measurement repeats none in fewer than one table in a thousand."""
_EPOCH = 1e8
"""A count of seconds since 1970 is above this, and its range in one table is a small share of it."""
_STRETCHES = 20
_IN_RUNS = 0.1
"""Labels come in runs if neighbours differ at most this share as often as any two rows do."""
_BENEFIT_OF_THE_DOUBT = 1
"""Where a column could do little harm, it need help by only this many standard errors."""
_SMOOTH_DEGREE, _SMOOTH_SHARE = 4, 0.97


@dataclass(frozen=True)
class Order:
    """How a column puts the rows in order."""

    is_sorted: bool
    is_even: bool
    """Its values come in even steps, as a clock's or a sweep's do."""
    has_repeats: bool
    """Most values recur, as the levels of an experiment do. Such a column is kept even if it seems to be of no use."""
    is_count: bool
    """They are different whole numbers that leave few gaps."""
    is_marked: bool
    """Its name or its values also speak of a row's number or time."""


def order_of(column: pd.Series) -> Order | None:
    """Return how a column orders the rows, or None if it is neither sorted nor a shuffled clock or count."""
    values = column.dropna().to_numpy(np.float64)
    if len(values) < max(_LEAST_ROWS, 0.9 * len(column)):
        return None
    steps, different = np.diff(values), np.unique(values)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    all_differ = len(different) == len(values)
    if len(different) < _LEAST_VALUES and not all_differ:
        return None
    is_sorted = min(rises, falls) <= _MOST_RESTARTS * (rises + falls)
    gaps = np.abs(steps[steps != 0]) if is_sorted else np.diff(different)
    usual = np.median(gaps)
    # Any measurement that is sorted and finely sampled steps evenly, by its last digit. But its repeats are uneven.
    repeats = np.diff(np.flatnonzero(np.append(steps, 1)), prepend=-1)
    is_even = np.mean(np.abs(gaps - usual) <= 0.3 * usual) >= 0.8 and repeats.std() <= 0.3 * repeats.mean()
    mean_step = np.ptp(different) / (len(different) - 1)
    is_dense = all_differ and different[0] >= 0 and are_whole(different) and mean_step <= _WIDEST_MEAN_STEP
    is_count = is_dense and (is_sorted or mean_step == 1 or len(values) / (2 * mean_step) >= _TELLING_REPEATS)
    has_row_name = is_named_as_row(str(column.name)) and all_differ and different[0] >= 0 and are_whole(different)
    if not (is_sorted or is_count or has_row_name or (is_even and all_differ and len(values) >= _LEAST_VALUES)):
        return None
    counts_from_one = is_count and mean_step == 1 and different[0] <= 1
    is_epoch = different[0] > _EPOCH and np.ptp(different) < 0.2 * different[0]
    is_marked = counts_from_one or is_epoch or has_row_name or is_named_as_time(str(column.name))
    # Under a name such as "depth", whole numbers with gaps are as likely to be measured as counted.
    is_count = is_count and (may_count_rows(str(column.name)) or mean_step == 1)
    has_repeats = len(different) <= len(values) / 2
    return Order(bool(is_sorted), bool(is_even), has_repeats, bool(is_count), bool(is_marked))


def _stretch_means(values: NDArray[Any]) -> NDArray[np.float64]:
    return np.array([part.mean(axis=0) for part in np.array_split(values, min(_STRETCHES, len(values) // 5))])


def _moving(points: Points) -> NDArray[np.float64]:
    """Return the stretches' means of those columns that change along the table by more than chance."""
    from scipy.stats import chi2

    means = _stretch_means(points)
    statistics = len(points) * means.var(axis=0) / points.var(axis=0).clip(1e-12)
    return means[:, statistics > chi2.isf(1e-3 / max(1, points.shape[1]), len(means) - 1)]


def _explained(values: NDArray[Any], by: NDArray[Any]) -> float:
    """Return the share of some columns' variance that a linear fit on others explains, allowing for their number."""
    values, by = values - values.mean(axis=0), by - by.mean(axis=0)
    weights, _, rank, _ = np.linalg.lstsq(by, values, rcond=1e-6)
    left = np.square(values - by @ weights).sum() / max(1e-12, np.square(values).sum())
    return float(1 - left * (len(values) - 1) / max(1, len(values) - 1 - rank))


def _labels_come_in_runs(classes: NDArray[np.int64]) -> bool:
    differing_pairs = 1 - np.square(np.bincount(classes) / len(classes)).sum()
    return bool(np.mean(np.diff(classes) != 0) <= _IN_RUNS * differing_pairs)


def _is_key_of_classes(column: pd.Series, order: Order, others: pd.DataFrame, outcomes: Outcomes) -> bool:
    assert outcomes.classes is not None
    in_runs = _labels_come_in_runs(outcomes.classes)
    if order.is_marked or (order.is_count and in_runs):
        return True
    if not (order.is_even or order.is_count or in_runs):
        return False
    # A real input tells the class of a whole stretch that was left out. A clock tells only that of its neighbours.
    runs = np.append(0, np.cumsum(np.diff(outcomes.classes) != 0))
    has_many_runs = in_runs and runs[-1] > 2 * len(np.unique(outcomes.classes))
    stretches = runs if has_many_runs else np.arange(len(column)) * _STRETCHES // len(column)
    if not helps(column, others, outcomes, stretches, 3 if in_runs else _BENEFIT_OF_THE_DOUBT):
        return in_runs or not order.has_repeats
    # A sensor's readings jump when the label does. Beside a real input, they slide along with that input.
    moving, course = _moving(as_points(others)), _stretch_means(as_points(column.to_frame()))
    return moving.size > 0 and _explained(moving, _stretch_means(outcomes.values)) > _explained(moving, course)


def _is_key_of_values(column: pd.Series, order: Order, others: pd.DataFrame, outcomes: Outcomes) -> bool:
    if not (order.is_even or order.is_count or order.is_marked):
        return False
    steps = np.diff(outcomes.values[:, 0])
    is_sorted_by_target = steps.min() >= 0 or steps.max() <= 0
    if order.is_count and is_sorted_by_target:
        return True
    if not helps(column, others, outcomes, np.arange(len(column)), _BENEFIT_OF_THE_DOUBT):
        return order.is_marked or not order.has_repeats
    means = _stretch_means(outcomes.values)
    curve = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(means)), _SMOOTH_DEGREE)
    # A sweep may show one of these: a clock's name, other inputs that move with it, or a target that wanders.
    signs = [order.is_marked, _moving(as_points(others)).size > 0, _explained(means, curve) < _SMOOTH_SHARE]
    return sum(signs) >= 2


def is_key(column: pd.Series, order: Order, others: pd.DataFrame, outcomes: Outcomes) -> bool:
    """Tell whether a column that orders the rows is a clock or a key, and not a real input."""
    if order.is_marked and is_named_as_row(str(column.name)):
        return True
    if len(column) < _LEAST_EVIDENCE:
        return order.is_marked and order.is_count
    if not outcomes.are_known:
        return order.is_marked or order.is_count or order.is_even
    rows = some_rows(len(column), _MOST_ROWS)
    rows = rows[np.argsort(column.to_numpy()[rows], kind="stable")]
    judge = _is_key_of_values if outcomes.classes is None else _is_key_of_classes
    return judge(column.iloc[rows], order, others.iloc[rows], outcomes.take(rows))
