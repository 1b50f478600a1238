"""The target column decides the task and the labels."""

import numpy as np
import pandas as pd

from bitquorum.data.numbers import Numbers
from bitquorum.data.table import Table
from bitquorum.data.wording import counted, listing
from bitquorum.errors import InputError
from bitquorum.settings import limits
from bitquorum.settings.data import Task

_FEW_NUMBERS = 20


def decide_task(numbers: Numbers) -> tuple[Task, str]:
    """Return the task that a target column suggests, and the reason."""
    count = len(numbers.present)
    different = np.unique(numbers.present)
    are_whole = bool(np.all(different == np.floor(different)))
    are_few = are_whole and len(different) <= min(_FEW_NUMBERS, max(2, count // 2))
    # Labels such as 1, 2 and "other" are classes, but one stray word is a mistake.
    words_recur = np.count_nonzero(numbers.words) > max(1, count // 50)
    if not numbers.are_meant() or (are_few and words_recur):
        return "classify", "holds text"
    numbers.checked('Correct it, or set data.task = "classify" if it is a class.')
    if are_few:
        return "classify", f"holds only {counted(len(different), 'different whole number')}"
    return "regress", f"holds {counted(len(different), 'different number')}" + ("" if are_whole else ", not all whole")


def rows_with_target(
    table: Table, frame: pd.DataFrame, targets: list[str], least: int, notes: list[str]
) -> pd.DataFrame:
    """Drop the rows that lack a target, with a note, and refuse the table if fewer than `least` are left."""
    kept = frame.dropna(subset=targets)
    if len(kept) < least:
        rows = f"{counted(len(kept), 'row')} with a value in the target column {listing(targets)}"
        raise InputError(f"{table.name} has only {rows}, and needs {least} or more. Add rows, or set data.target.")
    dropped = frame.index[frame[targets].isna().any(axis=1)]
    if len(dropped):
        rows = f"{counted(len(dropped), 'row')} of {table.name}"
        notes.append(f"Dropped {rows} with a missing target (data.missing), from {table.unit} {dropped[0]}.")
    return kept


def checked_labels(table: Table, target: pd.Series, task: Task, plain: bool) -> tuple[str, ...]:
    """Return the labels, of which a regression has none, or refuse a target that cannot be learned."""
    place = f'{table.name}: the target column "{target.name}"'
    if task == "regress":
        if not plain and target.nunique() == 1:
            raise InputError(f"{place} holds only the value {target.iloc[0]:g}. Set data.target to another column.")
        return ()
    labels = tuple(target.cat.categories)
    advice = 'Set data.target, or data.task = "regress" for a quantity.'
    if len(labels) == 1:
        raise InputError(f'{place} has only one class, "{labels[0]}". Add rows of another, or set data.target.')
    if len(labels) > limits.CLASSES:
        raise InputError(f"{place} has {len(labels):,} classes, and the limit is {limits.CLASSES}. {advice}")
    if not plain and len(labels) == len(target):
        raise InputError(f"{place} has a different class in every row. {advice}")
    return labels
