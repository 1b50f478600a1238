"""Treating a new table as training treated its own."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.data.categories import ABSENT, UNSEEN, read_categories
from bitquorum.data.cells import read_numbers
from bitquorum.data.columns import Column, encode_columns
from bitquorum.data.header import same_numbered_header
from bitquorum.data.reader import read_file
from bitquorum.data.rows import Rows
from bitquorum.data.table import Table, counted, listing, name_key
from bitquorum.errors import InputError
from bitquorum.spec.data import DataSettings
from bitquorum.spec.schema import Schema


def read_rows(path: Path, schema: Schema, settings: DataSettings) -> Rows:
    """Read and encode a file for `predict`: one row out for each row in."""
    return encode_table(read_file(path, settings, schema, keep_empty=True), schema)


def encode_table(table: Table, schema: Schema) -> Rows:
    """Encode every row of a table. The target column is optional, and is never a reason to refuse the table."""
    positions = match_columns(table, schema)
    rows = encode_columns(read_inputs(table, positions, schema), np.arange(len(table)), schema)
    if schema.target not in positions:
        return rows
    return replace(rows, targets=_targets(table, positions[schema.target], schema))


def match_columns(table: Table, schema: Schema) -> dict[str, int]:
    """Where the schema's columns are in the table. All that inputs come from are there."""
    needed = list(dict.fromkeys(entry.column for entry in schema.inputs))
    if not table.named or same_numbered_header(list(table.columns), schema):
        return _by_position(table, schema)
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for index, column in enumerate(table.columns):
        exact.setdefault(column, []).append(index)
        # With "T" and "t" both in training, neither may stand in for the other.
        if column not in schema.columns:
            loose.setdefault(name_key(column), []).append(index)
    found = {name: exact.get(name) or loose.get(name_key(name), []) for name in schema.columns}
    if absent := [name for name in needed if not found[name]]:
        if not schema.named and len(absent) == len(needed):
            return _by_position(table, schema)
        spare = tuple(column for indices in loose.values() for column in (table.columns[indices[0]],))
        hint = replace(table, columns=spare).suggest(absent[0]) if spare else ""
        raise InputError(
            f"{table.name} has no column {listing(absent)}, which the ensemble was trained on. "
            + (hint if hint.endswith("?") else f"Its columns are {listing(table.columns)}.")
        )
    for name in needed:
        if len(found[name]) > 1:
            raise table.duplicate_error(found[name])
    return {name: indices[0] for name, indices in found.items() if len(indices) == 1}


def read_inputs(table: Table, positions: dict[str, int], schema: Schema) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for entry in schema.inputs:
        index = positions[entry.column]
        if entry.category is None:
            columns[entry.column] = read_numbers(table, index, schema.missing).checked(table, index)
        elif entry.column not in columns:
            columns[entry.column] = read_categories(table.cells[index], schema.missing)
    return columns


def _by_position(table: Table, schema: Schema) -> dict[str, int]:
    inputs = [column for column in schema.columns if column != schema.target]
    for columns in (schema.columns, inputs):
        if len(columns) == len(table.columns):
            return {name: index for index, name in enumerate(columns)}
    raise InputError(
        f"{table.name} has {counted(len(table.columns), 'column')} and no header that names them as training did. "
        f"Give the training table's {len(inputs)} in order, or {len(schema.columns)} with the target, "
        f"or add a header with the names {listing(dict.fromkeys(entry.column for entry in schema.inputs))}."
    )


def _targets(table: Table, index: int, schema: Schema) -> NDArray[Any] | None:
    if schema.task == "classify":
        classes = read_categories(table.cells[index], schema.missing).among(schema.labels)
        return None if np.all(classes == ABSENT) else np.maximum(classes, UNSEEN)
    values = read_numbers(table, index, schema.missing).values.astype(np.float64)
    return None if np.isnan(values).all() else values
