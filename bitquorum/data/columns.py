"""Which columns of a training table can be inputs, and whether each holds numbers or categories."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bitquorum.data.categories import ABSENT, UNSEEN, Categories, read_categories
from bitquorum.data.cells import Numbers, distinct, read_numbers, sample
from bitquorum.data.rows import Rows, encode_inputs
from bitquorum.data.table import TEXT, Cells, Table, name_key
from bitquorum.errors import InputError
from bitquorum.spec.data import DataSettings
from bitquorum.spec.schema import Schema

Column = Cells | Categories
"""Numbers, with NaN for a missing cell, or categories."""

MOST_CATEGORIES = 32
_ROW_NAME = re.compile(r"|#|id|.* id|idx|index|no\.?|nr\.?|row( ?(no|number|names?))?|unnamed: \d+")
_MEASURE = re.compile(r"[-+<>~]?\s*\d+([.,]\d+)?\s?[^\d\s]{0,6}")
"""A number with a unit, such as "12.5 kg"."""


def read_columns(
    table: Table, target: int, settings: DataSettings, plain: bool
) -> tuple[dict[str, Column], dict[str, str]]:
    """The columns that can be inputs, and the reason for leaving out each of the others."""
    ignored = {
        index for name in settings.ignore for index in table.positions(name) or [table.find(name, "data.ignore")]
    }
    categorical = {table.find(name, "data.categories") for name in settings.categories}
    numeric = {table.find(name, "data.numbers") for name in settings.numbers}
    if target in ignored:
        raise InputError(f'"{table.columns[target]}" is both the target and in data.ignore. Set data.target.')
    columns: dict[str, Column] = {}
    left_out: dict[str, str] = {}
    counters: dict[str, Column] = {}
    for index, name in enumerate(table.columns):
        if index in ignored:
            left_out[name] = "in data.ignore"
            continue
        if table.columns.count(name) > 1:
            raise table.duplicate_error(table.positions(name))
        if index == target:
            continue
        if index in categorical:
            columns[name] = read_categories(table.cells[index], settings.missing)
            continue
        numbers = read_numbers(table, index, settings.missing)
        if index in numeric or is_numeric(table.cells[index], numbers):
            advice = " Correct it, or add it to data.missing, or add the column to data.categories or data.ignore."
            values = numbers.checked(table, index, advice)
            is_counter = not plain and index not in numeric and _counts_rows(name, values, table.named)
            (counters if is_counter else columns)[name] = values
            continue
        categories = read_categories(table.cells[index], settings.missing)
        count, present = len(categories.names), int(np.count_nonzero(categories.index != ABSENT))
        if plain or count <= min(MOST_CATEGORIES, max(2, present // 2)):
            columns[name] = categories
        elif not _ROW_NAME.fullmatch(name_key(name)) and all(map(_MEASURE.fullmatch, categories.names)):
            row = int(numbers.words.argmax())
            raise table.cell_error(row, index, "is not a number. Remove the units, or add the column to data.ignore.")
        else:
            left_out[name] = f"free text or dates, {count:,} different values (data.categories keeps it)"
    if not columns and len(counters) == 1:
        # In a table of y against x = 1, 2, 3 and so on, the count is the input.
        return counters, left_out
    return columns, left_out | dict.fromkeys(counters, "row numbers (data.numbers keeps it)")


def is_numeric(cells: Cells, numbers: Numbers) -> bool:
    """Whether a column is meant to hold numbers, so that any word in it is a mistake."""
    if cells.dtype != TEXT or not numbers.words.any():
        return True
    values = numbers.values[~np.isnan(numbers.values)]
    if len(values) >= np.count_nonzero(numbers.words):
        return True
    # Mostly "unknown", with measurements in between.
    return len(np.unique(values)) > max(2, len(distinct(cells[numbers.words])[1]))


def _counts_rows(name: str, values: Cells, named: bool) -> bool:
    if len(values) < 5 or any(not float(value).is_integer() for value in sample(values, 20)):
        return False
    if _ROW_NAME.fullmatch(name_key(re.sub(r"(?<=[a-z])I[dD]$", " id", name))) or name == "column_1":
        steps = np.diff(np.sort(values.astype(np.float64)))
        # Without a header, the first column may be a measurement whose values all happen to differ.
        return bool(np.all(steps == 1) if not named else np.all(steps >= 1))
    return bool(values[0] in (0, 1) and np.all(np.diff(values.astype(np.float64)) == 1))


def encode_columns(columns: Mapping[str, Column], rows: NDArray[np.intp], schema: Schema) -> Rows:
    """Encode some rows of the schema's columns. Training and `predict` both come through here."""
    known: dict[str, list[str]] = {}
    for entry in schema.inputs:
        if entry.category is not None:
            known.setdefault(entry.column, []).append(entry.category)
    found = {
        name: column.among(known[name])[rows]
        for name, column in columns.items()
        if name in known and isinstance(column, Categories)
    }

    def inputs() -> Iterator[Cells]:
        for entry in schema.inputs:
            column = columns[entry.column]
            if isinstance(column, Categories):
                index = found[entry.column]
                yield np.where(index == ABSENT, np.nan, index == known[entry.column].index(entry.category or ""))
            else:
                yield column[rows]

    encoded = encode_inputs(inputs(), len(rows), schema)
    flags = [encoded.out_of_range, *(index == UNSEEN for index in found.values())]
    return replace(encoded, out_of_range=np.logical_or.reduce(flags))
