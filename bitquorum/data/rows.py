"""Rows as the core takes them, and the arithmetic between the user's units and codes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bitquorum.errors import InputError
from bitquorum.spec.schema import Schema


@dataclass(frozen=True, eq=False)
class Rows:
    """Encoded rows, with their targets if they have any."""

    codes: NDArray[np.uint16]
    """Shape (rows, inputs)."""
    out_of_range: NDArray[np.bool_]
    """Per row: an input had to be clipped, or a category was never seen in training."""
    targets: NDArray[Any] | None
    """An int64 class index (-1 for an unknown label), or float64 in the user's units (NaN if missing)."""
    values: NDArray[np.float32]
    """Shape (rows, inputs), in the user's units, after filling and before clipping."""

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, indices: ArrayLike | slice) -> "Rows":
        """The rows picked by indices, a mask or a slice."""
        rows: Any = indices if isinstance(indices, slice) else np.asarray(indices)
        if not isinstance(rows, slice) and not rows.size:
            rows = slice(0)
        targets = None if self.targets is None else self.targets[rows]
        return Rows(self.codes[rows], self.out_of_range[rows], targets, self.values[rows])


def encode(values: ArrayLike, schema: Schema) -> Rows:
    """Encode numbers of shape (rows, inputs) in the user's units. NaN is a missing cell."""
    values = np.asarray(values)
    if values.ndim != 2 or values.shape[1] != len(schema.inputs):
        raise InputError(f"Expected rows of {len(schema.inputs)} inputs, but the shape is {values.shape}.")
    return encode_inputs(values.T, len(values), schema)


def encode_inputs(inputs: Iterable[NDArray[Any]], count: int, schema: Schema) -> Rows:
    """Encode one input at a time, so that the whole table is never held in float64."""
    top = 2**schema.bits - 1
    codes = np.empty((len(schema.inputs), count), dtype=np.uint16)
    values = np.empty(codes.shape, dtype=np.float32)
    clipped = np.zeros(count, dtype=bool)
    for index, (entry, given) in enumerate(zip(schema.inputs, inputs, strict=True)):
        x = given.astype(np.float64)
        x[np.isnan(x)] = entry.fill
        with np.errstate(over="ignore"):
            code = np.floor((x - entry.low) / (entry.high - entry.low) * top + 0.5)
            values[index] = x
        clipped |= (code < 0) | (code > top)
        codes[index] = np.clip(code, 0, top)
    return Rows(np.ascontiguousarray(codes.T), clipped, None, np.ascontiguousarray(values.T))


def decode(codes: ArrayLike, schema: Schema) -> NDArray[np.float64]:
    """The value, in the user's units, that each code stands for."""
    low = np.array([entry.low for entry in schema.inputs])
    high = np.array([entry.high for entry in schema.inputs])
    values: NDArray[np.float64] = low + np.asarray(codes, dtype=np.float64) / (2**schema.bits - 1) * (high - low)
    return values
