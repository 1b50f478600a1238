"""A column that gives the target away was often filled in afterwards, and is not known when an answer is needed."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.evidence import Outcomes, some_rows
from bitquorum.data.wording import listing

_LEAST_ROWS, _MOST_ROWS = 40, 5000
_MOST_ERROR_OF_CLASSES, _MOST_ERROR_OF_VALUES = 0.02, 0.002
"""A column gives the target away if it leaves at most this share of its variance."""
_CHANCE = 1e-4
_COVERED_SHARE = 0.95


def _tells_alone(numbers: NDArray[np.intp], outcomes: Outcomes) -> bool:
    """Tell whether the rows that are next to each other by a column's value have nearly the same target."""
    steps = np.square(np.diff(outcomes.values[np.argsort(numbers, kind="stable")], axis=0)).sum(axis=1)
    if outcomes.classes is None:
        return bool(steps.mean() / 2 <= _MOST_ERROR_OF_VALUES)
    unavoidable = (len(np.unique(outcomes.classes)) - 1) * steps.max()
    return bool((steps.sum() - unavoidable) / len(steps) / 2 <= _MOST_ERROR_OF_CLASSES)


def _flags(columns: dict[str, NDArray[np.intp]], classes: NDArray[np.int64]) -> list[str]:
    """Find the columns that leave their usual value in one class only, and that together mark nearly all of it."""
    by_class: dict[int, dict[str, NDArray[np.bool_]]] = {}
    for name, numbers in columns.items():
        is_set = numbers != np.bincount(numbers).argmax()
        marked = classes[is_set]
        if len(marked) and np.ptp(marked) == 0 and np.mean(classes == marked[0]) ** len(marked) < _CHANCE:
            by_class.setdefault(marked[0], {})[name] = is_set
    return [
        name
        for label, flags in by_class.items()
        if np.any(list(flags.values()), axis=0)[classes == label].mean() >= _COVERED_SHARE
        for name in flags
    ]


def note_giveaways(inputs: pd.DataFrame, targets: pd.DataFrame, notes: list[str]) -> None:
    """Name the inputs that tell a target by themselves, if there are other inputs too."""
    labelled = np.flatnonzero(targets.notna().all(axis=1))
    if len(labelled) < _LEAST_ROWS or inputs.shape[1] < 2:
        return
    # Shuffling keeps the table's own order from putting like targets side by side among equal values.
    rows = np.random.default_rng(0).permutation(labelled[some_rows(len(labelled), _MOST_ROWS)])
    columns = {str(name): column.factorize(sort=True)[0] + 1 for name, column in inputs.iloc[rows].items()}
    for target in targets.columns:
        outcomes = Outcomes.of(targets[[target]].iloc[rows])
        if not outcomes.are_known:
            continue
        flags = [] if outcomes.classes is None else _flags(columns, outcomes.classes)
        if found := [name for name in columns if name in flags or _tells_alone(columns[name], outcomes)]:
            notes.append(
                f'The target "{target}" is given away by {listing(found)}. Name in data.ignore any column that is not '
                "known when an answer is needed."
            )
