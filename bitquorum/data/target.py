"""The column to predict: its task, its rows, and the split that it guides."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.data.categories import ABSENT, Categories, read_categories
from bitquorum.data.cells import Marks, read_numbers
from bitquorum.data.columns import Column, is_numeric
from bitquorum.data.table import Table, counted, listing
from bitquorum.errors import InputError
from bitquorum.spec import limits
from bitquorum.spec.schema import Task

HELD_OUT_SHARE = 0.25
_FEW_NUMBERS = 20


@dataclass(frozen=True, eq=False)
class Target:
    """The target column of one table."""

    column: Column
    rows: NDArray[np.intp]
    """The rows that have a target."""
    notes: tuple[str, ...]

    def values(self, rows: NDArray[np.intp], labels: tuple[str, ...]) -> NDArray[Any]:
        if isinstance(self.column, Categories):
            return self.column.among(labels)[rows]
        return self.column[rows].astype(np.float64)


def decide_task(table: Table, index: int, marks: Marks) -> tuple[Task, str]:
    """The task that a target column suggests, and why."""
    numbers = read_numbers(table, index, marks)
    if not is_numeric(table.cells[index], numbers):
        return "classify", "holds text"
    values = numbers.values[~np.isnan(numbers.values)]
    different = np.unique(values)
    whole = bool(np.all(different == np.floor(different)))
    few = whole and len(different) <= min(_FEW_NUMBERS, max(2, len(values) // 2))
    # Labels such as 1, 2 and "other" are classes, but one stray word is a mistake.
    if few and np.count_nonzero(numbers.words) > max(1, len(values) // 50):
        return "classify", "holds text"
    numbers.checked(table, index, ' Correct it, or set data.task = "classify" if it is a class.')
    if few:
        return "classify", f"holds only {counted(len(different), 'different whole number')}"
    return "regress", f"holds {counted(len(different), 'different number')}" + ("" if whole else ", not all whole")


def read_target(table: Table, index: int, task: Task, marks: Marks) -> Target:
    column: Column
    if task == "classify":
        column = read_categories(table.cells[index], marks)
        absent = column.index == ABSENT
    else:
        column = read_numbers(table, index, marks).checked(table, index, " A regression target must be one.")
        absent = np.isnan(column)
    if absent.all():
        raise InputError(f'{table.name}: the target column "{table.columns[index]}" is empty. Set data.target.')
    notes = []
    if absent.any():
        held = listing(sorted(set(map(str, table.cells[index][absent]))))
        notes.append(
            f"Dropped {counted(int(absent.sum()), 'row')} of {table.name} with a missing target ({held}), "
            f"from {table.unit} {table.lines[absent.argmax()]}."
        )
    return Target(column, np.flatnonzero(~absent), tuple(notes))


def check_target(table: Table, index: int, target: Target, plain: bool) -> None:
    """Refuse a training target that nothing can be learned from, or that the core cannot express."""
    place = f'{table.name}: the target column "{table.columns[index]}"'
    if not isinstance(target.column, Categories):
        values = target.column[target.rows]
        if not plain and values.min() == values.max():
            raise InputError(f"{place} holds only the value {values[0]:g}. Set data.target to another column.")
        return
    names = target.column.names
    if len(names) == 1:
        raise InputError(f'{place} has only one class, "{names[0]}". Add rows of another, or set data.target.')
    advice = 'Set data.target to another column, or data.task = "regress" if it is a quantity.'
    if len(names) > limits.CLASSES:
        raise InputError(f"{place} has {len(names):,} classes, and the limit is {limits.CLASSES}. {advice}")
    if not plain and len(names) == len(target.rows):
        raise InputError(f"{place} has a different class in every row. {advice}")


def split(target: Target, seed: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Training and held-out rows, each in the table's order. Every class keeps a row for training."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(target.rows)
    count = max(1, round(HELD_OUT_SHARE * len(rows)))
    if isinstance(target.column, Categories):
        classes = target.column.index[rows]
        place = np.empty(len(rows))
        for index in range(len(target.column.names)):
            members = np.flatnonzero(classes == index)
            # Spreading each class evenly over 0..1 makes the front of the order a fair share of them all.
            place[members] = (np.arange(len(members)) + 0.5) / len(members)
            place[members[-1]] = np.inf
        rows = rows[np.argsort(place, kind="stable")]
        count = min(count, int(np.isfinite(place).sum()))
    return np.sort(rows[count:]), np.sort(rows[:count])
