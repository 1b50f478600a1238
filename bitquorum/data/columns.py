"""Each column of a training table gets its role: the target, one or more inputs, or none."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.table import UNSEEN, Column, Numbers, Table, counted, indices_in, name_key, read_categories
from bitquorum.errors import InputError
from bitquorum.spec import limits
from bitquorum.spec.data import DataSettings
from bitquorum.spec.schema import Input, Task

_FEW_NUMBERS, _MOST_CATEGORIES, _OUTLIER_SHARE, _QUANTILES, _SCORED_ROWS = 20, 32, 0.02, 8, 20_000
_ROW_NAME = re.compile(r"|#|id|.* id|idx|index|no\.?|nr\.?|row( ?(no|number|names?))?|unnamed: \d+")
_WITH_UNIT = re.compile(r"[-+<>~]?\s*\d+([.,]\d+)?\s?[^\d\s]{0,6}")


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


def read_columns(table: Table, candidates: list[int], settings: DataSettings, plain: bool) -> dict[str, Column | str]:
    """Return each candidate as numbers or as categories, or else the reason for leaving it out."""
    categorical = {table.only(table.find_all(name, "data.categories")) for name in settings.categories}
    numeric = {table.only(table.find_all(name, "data.numbers")) for name in settings.numbers}
    columns: dict[str, Column | str] = {}
    counters = []
    for index in candidates:
        name, numbers = table.columns[index], Numbers(table, index, settings.missing)
        if index not in categorical and (index in numeric or numbers.are_meant()):
            columns[name] = numbers.checked("Correct it, add it to data.missing, or add the column to data.ignore.")
            if not plain and index not in numeric and _counts_rows(name, numbers.values, table.named):
                counters.append(name)
            continue
        column = read_categories(table.cells[index], settings.missing)
        count, present = len(column.categories), int(np.count_nonzero(~column.isna()))
        if plain or index in categorical or count <= min(_MOST_CATEGORIES, max(2, present // 2)):
            columns[name] = column
        elif not _ROW_NAME.fullmatch(name_key(name)) and all(map(_WITH_UNIT.fullmatch, column.categories)):
            numbers.checked("Remove the units, or add the column to data.ignore.")
        else:
            columns[name] = f"free text, identifiers or dates, {count:,} different values (data.categories keeps it)"
    # In a table of y against x = 1, 2, 3 and so on, the count is the only input and has to stay.
    alone = sum(not isinstance(column, str) for column in columns.values()) == 1
    return columns if alone else columns | dict.fromkeys(counters, "row numbers (data.numbers keeps it)")


def _counts_rows(name: str, values: NDArray[Any], named: bool) -> bool:
    if len(values) < 5 or np.any(values != np.floor(values)):
        return False
    if _ROW_NAME.fullmatch(name_key(re.sub(r"(?<=[a-z])I[dD]$", " id", name))) or name == "column_1":
        steps = np.diff(np.sort(values.astype(np.float64)))
        # Without a header, the first column may be a measurement whose values all happen to differ.
        return bool(np.all(steps >= 1 if named else steps == 1))
    return bool(values[0] in (0, 1) and np.all(np.diff(values.astype(np.float64)) == 1))


def select_columns(train: pd.DataFrame, target: str, features: int | None, seed: int) -> dict[str, str]:
    """Return the reason for leaving out each column that does not vary, or is not among the best `features`."""
    counts = {name: train[name].nunique() for name in train.columns if name != target}
    unused = {name: "constant" if count else "empty" for name, count in counts.items() if count < 2}
    if features is None or features >= len(counts) - len(unused):
        return unused
    rows = train.iloc[np.random.default_rng(seed).permutation(len(train))[:_SCORED_ROWS]]
    outcome = _bins(rows[target])
    scores = {name: _mutual_information(_bins(rows[name]), outcome) for name in counts if name not in unused}
    ranked = sorted(scores, key=lambda name: -scores[name])
    return unused | dict.fromkeys(ranked[features:], f"not in the top {features} by mutual information (data.features)")


def fit_inputs(name: str, present: pd.Series, headroom: float, notes: list[str]) -> list[Input]:
    """Return the inputs that a column becomes, given the training cells that are not missing."""
    if present.dtype == "category":
        seen, commonest = present.cat.remove_unused_categories().cat.categories, present.mode()[0]
        return [Input(column=name, low=0, high=1, fill=text == commonest, category=text) for text in seen]
    values = np.sort(present.to_numpy(np.float64))
    near = _without_outliers(values, median := float(np.median(values)))
    low, high, room = near[0], near[-1], headroom * (near[-1] - near[0])
    if clipped := len(values) - len(near):
        narrowed = f"Its range is narrowed to {low:g} to {high:g}, which clips {counted(clipped, 'far outlier')}."
        notes.append(f'Column "{name}" runs from {values[0]:g} to {values[-1]:g}. {narrowed}')
    return [Input(column=name, low=low - room, high=high + room, fill=median)]


def _without_outliers(ordered: NDArray[np.float64], median: float) -> NDArray[np.float64]:
    """Drop a few far values if they would leave the rest less than an eighth of the codes."""
    # In a sparse column the rare values are the signal, so they are judged among themselves, and more leniently.
    others = ordered[ordered != median]
    judged, least, ratio = (others, 20, 64) if 2 * len(others) < len(ordered) else (ordered, 10, 8)
    if len(judged) < least:
        return ordered
    few = max(1, int(_OUTLIER_SHARE * len(judged)), min(3, len(judged) // 20))
    low, high = min(judged[few], median), max(judged[-1 - few], median)
    if (span := high - low) == 0 or ordered[-1] - ordered[0] <= ratio * span:
        return ordered
    return np.asarray(ordered[(ordered >= low - span) & (ordered <= high + span)])


def _mutual_information(first: NDArray[np.intp], second: NDArray[np.intp]) -> float:
    """Estimate mutual information with Miller and Madow's correction. Unlike a correlation, it also sees y = x^2."""
    joint = first * (second.max() + 1) + second
    shares = [np.unique_counts(bins).counts / len(bins) for bins in (second, first, joint)]
    entropy = [-np.sum(each * np.log(each)) + (len(each) - 1) / (2 * len(first)) for each in shares]
    return float(entropy[0] + entropy[1] - entropy[2])


def _bins(column: pd.Series) -> NDArray[np.intp]:
    if column.dtype == "category":
        return np.asarray(column.cat.codes, dtype=np.intp) + 1
    values = column.to_numpy(np.float64)
    filled = np.nan_to_num(values, nan=0 if np.isnan(values).all() else np.nanmedian(values))
    edges = np.unique(np.quantile(filled, np.linspace(0, 1, _QUANTILES + 1)[1:-1], method="lower"))
    # A value that fills several quantiles, such as a blank pixel's, gets a bin of its own.
    heavy = [edge for edge in edges if np.mean(filled == edge) >= 1 / _QUANTILES]
    return np.searchsorted(edges, filled) + np.searchsorted(heavy, filled, side="right")
