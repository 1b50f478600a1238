"""Rows become input codes. Training and `predict` both come through here."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bitquorum.data.columns import TARGETS
from bitquorum.data.reader import read_table
from bitquorum.data.table import ABSENT, UNSEEN, Table, counted, indices_in, listing, name_key, read_column
from bitquorum.errors import InputError
from bitquorum.spec.data import DataSettings
from bitquorum.spec.schema import Schema


@dataclass(frozen=True, eq=False)
class Rows:
    """`codes` and `values` have the shape (rows, inputs). Values are in the user's units, filled but not clipped.

    `out_of_range` marks the rows with a clipped input or a category that training never saw. A target is a class index
    (-1 if the label is unknown or absent) or a number (NaN if it is absent).
    """

    codes: NDArray[np.uint16]
    out_of_range: NDArray[np.bool_]
    targets: NDArray[Any]
    values: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, indices: ArrayLike | slice) -> "Rows":
        """Pick rows by indices, a mask or a slice."""
        rows: Any = indices if isinstance(indices, slice) else np.asarray(indices) if np.size(indices) else slice(0)
        return Rows(self.codes[rows], self.out_of_range[rows], self.targets[rows], self.values[rows])


def encode(values: ArrayLike, schema: Schema) -> Rows:
    """Encode numbers of shape (rows, inputs) in the user's units. NaN is a missing cell."""
    if (values := np.asarray(values)).ndim != 2 or values.shape[1] != len(schema.inputs):
        raise InputError(f"Expected rows of {len(schema.inputs)} inputs, but the shape is {values.shape}.")
    codes, clipped, filled = schema.encode(values.T, len(values))
    return Rows(codes, clipped, np.full(len(codes), TARGETS[schema.task].absent), filled)


def read_rows(path: Path, schema: Schema, settings: DataSettings) -> Rows:
    """Read and encode a file for `predict`, which gives one row out for each row in."""
    return encode_table(read_table(path, settings, schema, keep_empty=True), schema)


def encode_table(table: Table, schema: Schema) -> Rows:
    """Encode every row of a table. The target column is optional, and is never a reason to refuse the table."""
    kinds = {name: bool(known) for name, known in schema.sources.items()} | {schema.target: bool(schema.labels)}
    return encode_frame(read_frame(table, schema, kinds, strict=schema.sources), schema)


def encode_frame(frame: pd.DataFrame, schema: Schema) -> Rows:
    """Encode columns of numbers and categories. Each category is an input that is 1 where a cell holds it."""
    inputs, unseen = [], np.zeros(len(frame), dtype=bool)
    for name, categories in schema.sources.items():
        if categories:
            found = indices_in(categories, frame[name])
            inputs += [np.where(found == ABSENT, np.float32("nan"), found == each) for each in range(len(categories))]
            unseen |= found == UNSEEN
        else:
            inputs.append(frame[name].to_numpy())
    codes, clipped, values = schema.encode(inputs, len(frame))
    target, given = TARGETS[schema.task], schema.target in frame
    targets = target.values(frame[schema.target], schema.labels) if given else np.full(len(frame), target.absent)
    return Rows(codes, clipped | unseen, targets, values)


def read_frame(table: Table, schema: Schema, categorical: dict[str, bool], strict: Container[str]) -> pd.DataFrame:
    """Read those of these columns that the table has. A bad cell is refused only in the `strict` columns."""
    columns = {
        name: read_column(table, table.only(found), categorical[name], schema.missing, name in strict)
        for name, found in _match(table, schema).items()
        if name in strict or (name in categorical and len(found) == 1)
    }
    return pd.DataFrame(columns, table.cells[0].index, copy=False)


def _match(table: Table, schema: Schema) -> dict[str, list[int]]:
    """Find the schema's columns in a table, by name or else by position. Every input's column must be there."""
    trained, keyed = set(schema.columns), defaultdict(list)
    for index, column in enumerate(table.columns):
        # With "T" and "t" both in training, neither may stand in for the other.
        keyed[column if column in trained else name_key(column), column in trained].append(index)
    found = {name: each for name in schema.columns if (each := keyed[name, True] or keyed[name_key(name), False])}
    absent = [name for name in schema.sources if name not in found]
    if table.named and not absent:
        return found
    if table.named and (schema.named or len(absent) < len(schema.sources)):
        hint = table.suggest(absent[0], set(table.columns) - trained)
        raise InputError(f"{table.name} has no column {listing(absent)}, which the ensemble was trained on. {hint}")
    if len(columns := schema.layout(len(table.columns))) != len(table.columns):
        advice = f"Give {listing(schema.columns)} in order, with or without the target, or add their header."
        raise InputError(f"{table.name} has {counted(len(table.columns), 'column')} and no known names. {advice}")
    return {name: [index] for index, name in enumerate(columns)}
