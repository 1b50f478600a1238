"""Rows become the words that a core takes. Training and `predict` both come through here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bitquorum.circuit.schema import Schema
from bitquorum.circuit.words import Words
from bitquorum.data.categories import ABSENT, UNSEEN, indices_in
from bitquorum.data.files.reader import read_table
from bitquorum.data.matching import read_frame
from bitquorum.data.table import Table
from bitquorum.errors import InputError
from bitquorum.settings.data import DataSettings


@dataclass(frozen=True, eq=False)
class Rows:
    """Encoded rows. `words` and `values` have the shape (rows, inputs), and the rest have one item for each row."""

    words: Words
    out_of_range: NDArray[np.bool_]
    """An input is out of range, a category is unseen, or the row is empty and the schema finds that unfamiliar."""
    targets: NDArray[Any]
    """A class index (-1 if the label is unknown or absent) or a number (NaN if it is absent).

    Several targets add an axis.
    """
    values: NDArray[np.floating[Any]]
    """These are in the user's units, filled but not clipped. They are float32 only if that loses nothing."""
    missing: NDArray[np.uint16]
    """How many of the row's cells were filled."""
    unfamiliar: NDArray[np.bool_]
    """The row is unlike the training rows, by the schema's rule."""
    far: NDArray[np.bool_]
    """The row is so unlike them that it is novel, by the same rule."""
    groups: NDArray[np.int64]
    """Rows with equal numbers stay on one side of every split."""
    weights: NDArray[np.float32]
    is_made: NDArray[np.bool_]
    """The row was made up, and a teacher gave its target."""

    def __len__(self) -> int:
        return len(self.words)

    def take(self, indices: ArrayLike | slice) -> "Rows":
        """Pick rows by indices, a mask or a slice."""
        if not isinstance(indices, slice):
            indices = np.asarray(indices) if np.size(indices) else slice(0)
        return Rows(*(getattr(self, field.name)[indices] for field in fields(self)))

    def followed_by(self, others: "Rows") -> "Rows":
        """Return these rows, and then the others."""
        return Rows(*(np.concatenate([getattr(part, field.name) for part in (self, others)]) for field in fields(self)))

    def recoded(self, schema: Schema) -> "Rows":
        """Encode the rows again under a schema with the same columns and fills, such as `schema.with_bits(4)`."""
        rows = _encode_filled(self.values, self.missing, schema)
        return replace(rows, targets=self.targets, groups=self.groups, weights=self.weights, is_made=self.is_made)


def encode(values: ArrayLike, schema: Schema) -> Rows:
    """Encode numbers of shape (rows, inputs) in the user's units. NaN is a missing cell.

    An input that `is_missing` is 1 wherever its column is NaN, whatever is given for it.
    """
    values = np.asarray(values)
    if values.ndim != 2 or values.shape[1] != len(schema.inputs):
        raise InputError(f"Expected rows of {len(schema.inputs)} inputs, but the shape is {values.shape}.")
    return _encode_filled(*_fill(values.T, len(values), schema), schema)


def read_rows(path: Path, schema: Schema, settings: DataSettings) -> Rows:
    """Read and encode a file for `predict`, which gives one row out for each row in."""
    return encode_table(read_table(path, settings, schema, keep_empty=True), schema)


def encode_table(table: Table, schema: Schema) -> Rows:
    """Encode every row of a table. The target column is optional, and is never a reason to refuse the table."""
    categorical = {name: bool(categories) for name, categories in schema.sources.items()}
    categorical |= dict.fromkeys(schema.targets, bool(schema.labels))
    return encode_frame(read_frame(table, schema, categorical, strict=schema.sources), schema)


def encode_frame(frame: pd.DataFrame, schema: Schema) -> Rows:
    """Encode columns of numbers and categories, with the target if the frame has it."""
    rows = _encode_filled(*_fill(_input_columns(frame, schema), len(frame), schema), schema)
    if not schema.targets or not set(schema.targets) <= set(frame):
        return rows
    targets = frame[schema.target if isinstance(schema.target, str) else schema.targets]
    if isinstance(targets, pd.Series) and schema.labels:
        return replace(rows, targets=np.maximum(indices_in(schema.labels, targets), UNSEEN))
    return replace(rows, targets=targets.to_numpy(np.float64, copy=True))


def block_mean(frame: pd.DataFrame, pixels: Sequence[str], block: Sequence[int]) -> NDArray[np.float64]:
    """Return the mean of a block of pixels, which is missing if any of them is."""
    return np.asarray(sum(frame[pixels[pixel]].to_numpy(np.float64) for pixel in block) / len(block))


def _input_columns(frame: pd.DataFrame, schema: Schema) -> Iterator[NDArray[Any]]:
    """Yield the values of each input. Each category is an input that is 1 where a cell holds it."""
    if schema.pixels:
        yield from (block_mean(frame, schema.pixels, entry.pixels) for entry in schema.inputs)
        return
    with_gap_bit = {entry.column for entry in schema.inputs if entry.is_missing}
    for name, categories in schema.sources.items():
        if categories:
            found = indices_in(categories, frame[name])
            yield from (np.where(found == ABSENT, np.nan, found == index) for index in range(len(categories)))
        else:
            yield frame[name].to_numpy()
        if name in with_gap_bit:
            yield frame[name].isna().to_numpy()


def _fill(columns: Iterable[NDArray[Any]], rows: int, schema: Schema) -> tuple[NDArray[Any], NDArray[np.uint16]]:
    """Return the values with each NaN filled, and how many cells each row lacked."""
    values: NDArray[Any] = np.empty((len(schema.inputs), rows), dtype=np.float32)
    gaps = {}  # These are kept by column, because the inputs of a text column share one cell.
    for index, (entry, column) in enumerate(zip(schema.inputs, columns, strict=True)):
        exact = column.astype(np.float64)
        if not entry.is_missing:
            gaps[entry.column] = np.isnan(exact)
        exact[gaps[entry.column] | np.isnan(exact)] = entry.fill
        with np.errstate(over="ignore"):
            if values.dtype == np.float32 and np.any(exact.astype(np.float32) != exact):
                values = np.concatenate([values[:index], np.zeros(values[index:].shape)])
        values[index] = exact
    return values.T, np.sum(list(gaps.values()), axis=0, dtype=np.uint16)


def _encode_filled(values: NDArray[Any], missing: NDArray[np.uint16], schema: Schema) -> Rows:
    """Encode rows that have no target, each in a group of its own and with a weight of 1."""
    count = len(values)
    words = np.empty((len(schema.inputs), count), dtype=schema.word_type)
    unseen = _has_unseen_category(values, schema)
    out_of_range = unseen.copy()
    for index, entry in enumerate(schema.inputs):
        words[index], clipped = entry.encode(values[:, index].astype(np.float64), schema.bits)
        out_of_range |= clipped
    unfamiliar, far = np.zeros((2, count), dtype=bool)
    if schema.familiar:
        distances = schema.familiar.distances(values)
        lacks_too_much = missing > schema.familiar.max_missing
        unfamiliar = unseen | (distances > schema.familiar.max_distance) | lacks_too_much
        out_of_range |= lacks_too_much & (missing == schema.cells)
        if schema.familiar.novel_distance is not None:
            far = unseen | (distances > schema.familiar.novel_distance)
    return Rows(
        words=np.ascontiguousarray(words.T),
        out_of_range=out_of_range,
        targets=np.full(
            (count, len(schema.targets)) if len(schema.targets) > 1 else count, UNSEEN if schema.labels else np.nan
        ),
        values=values,
        missing=missing,
        unfamiliar=unfamiliar,
        far=far,
        groups=np.arange(count, dtype=np.int64),
        weights=np.ones(count, dtype=np.float32),
        is_made=np.zeros(count, dtype=bool),
    )


def _has_unseen_category(values: NDArray[Any], schema: Schema) -> NDArray[np.bool_]:
    """Mark the rows in which every category of some text column is 0."""
    unseen = np.zeros(len(values), dtype=bool)
    for name in {entry.column for entry in schema.inputs if entry.category is not None}:
        own_inputs = [entry.column == name and not entry.is_missing for entry in schema.inputs]
        unseen |= ~values[:, own_inputs].any(axis=1)
    return unseen
