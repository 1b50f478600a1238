"""The columns that training used are found in a new table, and read as training read them."""

from collections import defaultdict
from collections.abc import Container
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.circuit.schema import Schema
from bitquorum.data.categories import read_categories, read_known_categories
from bitquorum.data.numbers import Numbers
from bitquorum.data.table import Marks, Table, name_key
from bitquorum.data.wording import counted, listing
from bitquorum.errors import InputError

Column = NDArray[Any] | pd.Categorical


def read_column(table: Table, index: int, categorical: bool, marks: Marks, strict: bool = True) -> Column:
    """Read a column of a known kind. Unless `strict`, a cell that is not surely a number is a missing one."""
    if categorical:
        return read_categories(table.cells[index], marks)
    numbers = Numbers(table, index, marks)
    if numbers.words.any() and numbers.cells[numbers.words].isin(["True", "False"]).all():
        # This is how a column of truth values, which training took as 1 and 0, is written to a text file.
        return np.where(numbers.words, numbers.cells == "True", numbers.values)
    return numbers.checked() if strict else np.where(numbers.ambiguous, np.nan, numbers.values)


def read_frame(table: Table, schema: Schema, categorical: dict[str, bool], strict: Container[str]) -> pd.DataFrame:
    """Read those of these columns that the table has. A bad cell is refused only in the `strict` columns."""
    known = schema.sources | {name: list(schema.labels) for name in schema.targets}
    columns: dict[str, Column] = {}
    for name, found in match_columns(table, schema).items():
        if name in strict or (name in categorical and len(found) == 1):
            index = table.only(found)
            if categorical[name] and known.get(name):
                columns[name] = read_known_categories(table.cells[index], schema.missing, known[name])
            else:
                columns[name] = read_column(table, index, categorical[name], schema.missing, name in strict)
    return pd.DataFrame(columns, table.cells[0].index, copy=False)


def match_columns(table: Table, schema: Schema) -> dict[str, list[int]]:
    """Find the schema's columns in a table, by name or else by position. Every input's column must be there."""
    found = _by_name(table, schema)
    absent = [name for name in schema.sources if name not in found]
    if table.named and not absent:
        return found
    if table.named and (schema.named or len(absent) < len(schema.sources)):
        hint = table.suggest(absent[0], set(table.columns) - set(schema.columns))
        raise InputError(f"{table.name} has no column {listing(absent)}, which the ensemble was trained on. {hint}")
    columns = schema.layout(len(table.columns))
    if len(columns) != len(table.columns):
        advice = f"Give {listing(schema.columns)} in order, with or without the target, or add their header."
        raise InputError(f"{table.name} has {counted(len(table.columns), 'column')} and no known names. {advice}")
    return {name: [index] for index, name in enumerate(columns)}


def _by_name(table: Table, schema: Schema) -> dict[str, list[int]]:
    """Find the columns that have each training column's exact name, or failing that, a like one."""
    trained = set(schema.columns)
    exact, alike = defaultdict(list), defaultdict(list)
    for index, column in enumerate(table.columns):
        # With "T" and "t" both in training, neither may stand in for the other.
        if column in trained:
            exact[column].append(index)
        else:
            alike[name_key(column)].append(index)
    found = {name: exact[name] or alike[name_key(name)] for name in schema.columns}
    return {name: indices for name, indices in found.items() if indices}
