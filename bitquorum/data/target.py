"""The column to predict holds either classes or a quantity."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.cells import UNSEEN, Numbers, indices_in
from bitquorum.data.table import counted
from bitquorum.errors import InputError
from bitquorum.spec import limits
from bitquorum.spec.schema import Task

_FEW_NUMBERS = 20


class Classes:
    """This is how the target of a classification is checked, encoded and split."""

    absent, bits = UNSEEN, 6

    def labels(self, place: str, column: pd.Series, plain: bool) -> tuple[str, ...]:
        """Return the labels, or refuse a target that cannot be learned."""
        labels, advice = tuple(column.cat.categories), 'Set data.target, or data.task = "regress" for a quantity.'
        if len(labels) == 1:
            raise InputError(f'{place} has only one class, "{labels[0]}". Add rows of another, or set data.target.')
        if len(labels) > limits.CLASSES:
            raise InputError(f"{place} has {len(labels):,} classes, and the limit is {limits.CLASSES}. {advice}")
        if not plain and len(labels) == len(column):
            raise InputError(f"{place} has a different class in every row. {advice}")
        return labels

    def values(self, column: pd.Series, labels: tuple[str, ...]) -> NDArray[Any]:
        return np.maximum(indices_in(labels, column), UNSEEN)

    def hold_out(self, shuffled: pd.Series, count: int) -> pd.Index:
        """Pick a fair share of each class, by spreading each evenly over 0 to 1. Its last row is kept for training."""
        rank, size = shuffled.groupby(shuffled).cumcount(), shuffled.groupby(shuffled).transform("size")
        return ((rank + 0.5) / size)[rank + 1 < size].sort_values(kind="stable").index[:count]


class Quantity:
    """This is the same for the target of a regression."""

    absent, bits = np.nan, 8

    def labels(self, place: str, column: pd.Series, plain: bool) -> tuple[str, ...]:
        if not plain and column.nunique() == 1:
            raise InputError(f"{place} holds only the value {column.iloc[0]:g}. Set data.target to another column.")
        return ()

    def values(self, column: pd.Series, labels: tuple[str, ...]) -> NDArray[Any]:
        return column.to_numpy(np.float64, copy=True)

    def hold_out(self, shuffled: pd.Series, count: int) -> pd.Index:
        return shuffled.index[:count]


TARGETS: dict[Task, Classes | Quantity] = {"classify": Classes(), "regress": Quantity()}


def decide_task(numbers: Numbers) -> tuple[Task, str]:
    """Return the task that a target column suggests, and the reason."""
    count, different = len(numbers.present), np.unique(numbers.present)
    whole = bool(np.all(different == np.floor(different)))
    few = whole and len(different) <= min(_FEW_NUMBERS, max(2, count // 2))
    # Labels such as 1, 2 and "other" are classes, but one stray word is a mistake.
    if not numbers.are_meant() or (few and np.count_nonzero(numbers.words) > max(1, count // 50)):
        return "classify", "holds text"
    numbers.checked('Correct it, or set data.task = "classify" if it is a class.')
    if few:
        return "classify", f"holds only {counted(len(different), 'different whole number')}"
    return "regress", f"holds {counted(len(different), 'different number')}" + ("" if whole else ", not all whole")
