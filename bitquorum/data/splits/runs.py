"""Near copies are found among neighbouring rows, or among the rows that share a number.

A score on rows whose near copies were in training says little about new ones. Rows count as near copies only if that
happens here: a row's target must be clearly harder to tell once the row's own group is taken away.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.evidence import FOREST_ROWS, Outcomes, Points, as_points, clearly_beats, forest_errors, some_rows
from bitquorum.data.splits.duplicates import patterns
from bitquorum.data.splits.splitting import MOST_OF_A_CLASS, stretches

Groups = NDArray[np.int64]

_LEAST_ROWS, _LEAST_VALUES, _LEAST_RUNS = 40, 8, 6
_PAIRS, _SCREENED_ROWS, _NEIGHBOUR_ROWS, _BLOCK_ROWS = 1000, 4000, 6000, 10
_NEAR, _VERY_NEAR = 0.7, 0.2
"""Near copies lie at most this share of the squared distance apart that other like rows do."""
_LEAST_LEAK, _LEAK_PER_NEARNESS = 0.02, 0.2
"""Splitting them must explain this share of the targets' variance, and the more the further apart they lie."""
_JUMP = 16
"""A squared step from one row to the next that is this many times the median starts a new run."""
_STRETCHES, _SHORT_STRETCHES, _STRETCHES_OF_A_CLASS = 20, 80, 8
_ENOUGH_OF_THE_LEAK = 0.75


def _squared_distances(points: Points, first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.float32]:
    return np.asarray(np.square(points[first] - points[second]).sum(axis=1))


def _nearness(points: Points, rows: NDArray[Any], mates: NDArray[Any], strangers: NDArray[Any]) -> float:
    """Return the squared distance from some rows to their mates, as a share of that to strangers."""
    to_mates, to_strangers = (_squared_distances(points, rows, each) for each in (mates, strangers))
    return float((to_mates.mean() + 1e-9) / (to_strangers.mean() + 1e-9))


def _shuffled_within(kinds: NDArray[Any]) -> NDArray[np.intp]:
    """Return a permutation that gives each row another of its kind."""
    shuffled = np.empty(len(kinds), np.intp)
    shuffled[np.argsort(kinds, kind="stable")] = np.lexsort((np.random.default_rng(0).random(len(kinds)), kinds))
    return shuffled


def _kinds(outcomes: Outcomes) -> NDArray[np.int64]:
    """Return the classes. The rows of a table that is sorted by its target are alike for that reason alone, too."""
    if outcomes.classes is not None:
        return outcomes.classes
    if outcomes.are_known:
        kinds = pd.factorize(outcomes.values[:, 0], sort=True)[0]
        if kinds.max() < _STRETCHES and np.count_nonzero(np.diff(kinds)) == kinds.max():
            return kinds
    return np.zeros(len(outcomes.values), np.int64)


def _neighbour_errors(points: Points, outcomes: Outcomes, groups: Groups) -> NDArray[Any]:
    """Return the squared errors of some rows' nearest neighbours in other groups, as shares of a blind guess's."""
    from sklearn.metrics.pairwise import euclidean_distances

    asked = some_rows(len(points), _PAIRS)
    distances = euclidean_distances(points[asked], points, squared=True)
    nearest = np.where(groups[asked, None] == groups, np.inf, distances).argmin(axis=1)
    return _squared_distances(outcomes.values, asked, nearest) / 2


@dataclass(frozen=True, eq=False)
class _Suspects:
    """Rows that may have near copies."""

    inputs: pd.DataFrame
    outcomes: Outcomes
    nearness: float

    def leak(self, groups: Groups, errors: Callable[[Points, Outcomes, Groups], NDArray[Any]], most_rows: int) -> float:
        """Measure how much better a row is answered if its own group was seen, or return 0 if that is not clear."""
        # Rows are taken in blocks, since single rows of a large table would leave their near copies behind.
        blocks = np.arange(len(groups)) // _BLOCK_ROWS
        rows = np.argsort(groups, kind="stable")[np.isin(blocks, some_rows(blocks[-1] + 1, most_rows // _BLOCK_ROWS))]
        points, outcomes, groups = as_points(self.inputs.iloc[rows]), self.outcomes.take(rows), groups[rows]
        if not (points.size and np.ptp(groups)):
            return 0
        # Leaving out any rows of a class costs something, so the groups are compared with ones drawn at random.
        drawn = groups[_shuffled_within(_kinds(self.outcomes)[rows])]
        apart, by_chance = errors(points, outcomes, groups), errors(points, outcomes, drawn)
        least = max(_LEAST_LEAK, _LEAK_PER_NEARNESS * self.nearness)
        return float(np.mean(apart - by_chance)) if clearly_beats(by_chance, apart, 3, amount=least) else 0

    def first_that_leaks(self, proposals: list[Groups]) -> int | None:
        """Pick the first way to group the rows that shows most of the leak. With no targets, nearness decides."""
        if not self.outcomes.are_known:
            return 0 if self.nearness < _VERY_NEAR else None
        leaks = np.array([self.leak(groups, _neighbour_errors, _NEIGHBOUR_ROWS) for groups in proposals])
        first = int(np.argmax(leaks > _ENOUGH_OF_THE_LEAK * leaks.max()))
        # Inputs that matter little can mislead a nearest neighbour, so a forest must agree.
        return first if leaks[first] and self.leak(proposals[first], forest_errors, FOREST_ROWS) else None


def _without_copies(inputs: pd.DataFrame) -> NDArray[np.intp]:
    """Number the rows that are no exact copy of an earlier one. Exact copies stay together in any case."""
    return np.sort(np.unique(patterns(inputs), return_index=True)[1])


def numbers_of_near_copies(inputs: pd.DataFrame, names: list[str], outcomes: Outcomes) -> list[str]:
    """Return those of these columns whose recurring whole numbers mark near copies, as the number of a trial does."""
    recurring = [name for name in names if _recurs(inputs[name])]
    if inputs.shape[1] < 2 or not recurring or len(rows := _without_copies(inputs)) < _LEAST_ROWS:
        return []
    screened = rows[some_rows(len(rows), _SCREENED_ROWS)]
    points, found = as_points(inputs.iloc[screened]), []
    strangers = _shuffled_within(_kinds(outcomes)[screened])
    for name in recurring:
        nearness = _nearness_of_equal_numbers(points, inputs[name].to_numpy()[screened], strangers)
        if nearness < _NEAR / 2:
            others, groups = inputs.iloc[rows].drop(columns=name), pd.factorize(inputs[name])[0][rows]
            if _Suspects(others, outcomes.take(rows), nearness).first_that_leaks([groups]) is not None:
                found.append(name)
    return found


def _recurs(column: pd.Series) -> bool:
    if column.dtype == "category" or (column.iloc[:_PAIRS] % 1).any():
        return False
    counts = column.value_counts()
    return bool(_LEAST_VALUES <= len(counts) <= counts.sum() / 2 and counts.max() <= len(column) / 4)


def _nearness_of_equal_numbers(points: Points, numbers: NDArray[Any], strangers: NDArray[np.intp]) -> float:
    """Compare rows that share a number with those of the next number, and return 1 unless those are as far as any.

    The rows of the next number are close too if the number is a measurement, or a clock that ticks slowly.
    """
    order = np.lexsort((np.random.default_rng(0).random(len(numbers)), numbers))
    ordered = numbers[order]
    has_mate = (ordered[:-1] == ordered[1:]) & (ordered[:-1] < np.nanmax(ordered))
    places = np.flatnonzero(has_mate)[:: len(order) // _PAIRS + 1]
    starts = np.searchsorted(ordered, ordered[places], side="right")
    sizes = np.searchsorted(ordered, ordered[starts], side="right") - starts
    rows, of_next_number = order[places], order[starts + places % sizes]
    if len(places) < _LEAST_VALUES or _nearness(points, rows, of_next_number, strangers[rows]) < _NEAR / 2:
        return 1
    return _nearness(points, rows, order[places + 1], of_next_number)


def _is_sorted(column: pd.Series) -> bool:
    return column.dtype != "category" and (column.is_monotonic_increasing or column.is_monotonic_decreasing)


def _nearness_of_neighbours(inputs: pd.DataFrame, kinds: NDArray[np.int64]) -> float:
    rows = some_rows(len(inputs) - 1, _PAIRS)
    picked = np.concatenate([rows, rows + 1, _shuffled_within(kinds)[rows + 1]])
    return _nearness(as_points(inputs.iloc[picked]), *np.arange(len(picked)).reshape(3, -1))


def _whole_runs(steps: NDArray[np.float32], usual_distance: float, outcomes: Outcomes) -> Groups:
    """Start a run where the inputs jump, and where the target changes from one lasting value to another."""
    jumps = steps > max(_JUMP * float(np.median(steps)), usual_distance / 4)
    changes = np.diff(outcomes.values, axis=0).any(axis=1)
    is_alone = np.convolve(changes, np.ones(5), "same") == 1
    return np.append(0, np.cumsum(jumps | (changes & is_alone)))


def _cut_at_steps(steps: NDArray[np.float32], count: int) -> Groups:
    """Cut the rows into stretches of about equal length, each time at the largest step nearby."""
    half = len(steps) / count / 2
    windows = [(round((2 * k - 0.8) * half), round((2 * k + 0.8) * half) + 1) for k in range(1, count)]
    cuts = [start + steps[start:end].argmax() for start, end in windows]
    return np.searchsorted(cuts, np.arange(len(steps) + 1))


def cut_where_too_few(groups: Groups, classes: NDArray[Any] | None, most: float = MOST_OF_A_CLASS) -> Groups:
    """Cut a group into stretches if it holds more than the share `most` of a class, or of a table that has none."""
    rows = pd.DataFrame({"group": groups, "label": 0 if classes is None else classes})
    share = rows.groupby(["group", "label"]).transform("size") / rows.groupby("label").transform("size")
    pieces = _STRETCHES_OF_A_CLASS if rows["label"].nunique() > 1 else _STRETCHES
    is_needed = np.isin(groups, groups[share > most])
    return np.where(is_needed, groups.max() + 1 + stretches(groups, pieces), groups)


def runs_of_near_copies(inputs: pd.DataFrame, outcomes: Outcomes) -> Groups | None:
    """Number each row's run if neighbouring rows are near copies. With too few runs, these are stretches of time."""
    # Neighbours are bound to be alike in an input by which the table is sorted.
    inputs = inputs.drop(columns=[name for name, column in inputs.items() if _is_sorted(column)])
    if len(inputs) < _LEAST_ROWS or inputs.empty:
        return None
    rows, kinds = _without_copies(inputs), _kinds(outcomes)
    different = inputs.iloc[rows]
    if len(rows) < _LEAST_ROWS or (nearness := _nearness_of_neighbours(different, kinds[rows])) >= _NEAR:
        return None
    points = as_points(inputs)
    steps = np.square(np.diff(points, axis=0)).sum(axis=1)
    # A few long runs of rows that are only alike may be the kinds of a class, each of which must be learned.
    most = MOST_OF_A_CLASS if nearness < _VERY_NEAR else 1 / 3
    runs = cut_where_too_few(_whole_runs(steps, 2 * points.var(axis=0).sum(), outcomes), kinds, most)
    may_be_short = outcomes.are_known and len(inputs) >= _BLOCK_ROWS * _SHORT_STRETCHES
    counts = [_SHORT_STRETCHES, _STRETCHES] if may_be_short else [_STRETCHES]
    # Runs that a flickering label has cut short, like stretches that are too short, leave near copies on both sides.
    proposals = [runs] if len(np.unique(runs)) >= _LEAST_RUNS else []
    proposals += [_cut_at_steps(steps, count) for count in counts]
    first = _Suspects(different, outcomes.take(rows), nearness).first_that_leaks([each[rows] for each in proposals])
    return None if first is None else pd.factorize(proposals[first])[0]
