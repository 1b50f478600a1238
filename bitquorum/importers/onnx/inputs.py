"""One input of an ONNX model: where its rows lie, and how a table's columns become its tensor."""

from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self

import numpy as np
import onnx
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.categories import distinct_texts
from bitquorum.data.numbers import as_floats

OPEN = -1
"""A size that the model leaves open."""


def _sizes(value: onnx.ValueInfoProto) -> list[int]:
    return [each.dim_value if each.dim_value > 0 else OPEN for each in value.type.tensor_type.shape.dim]


def _batch_axis(declared: onnx.ValueInfoProto, output: onnx.ValueInfoProto) -> int:
    """Find the axis of an input that the model's output keeps. A recurrent network often has time before it."""
    sizes, first = _sizes(declared), next(iter(_sizes(output)), OPEN)
    kept = {each.dim_param for each in output.type.tensor_type.shape.dim} - {""}
    for axis, each in enumerate(declared.type.tensor_type.shape.dim):
        if each.dim_param in kept:
            return axis
    return 1 if sizes[0] > 1 and sizes[0] != first and sizes[1:2] == [first] else 0


def _fits(declared: tuple[int, ...], shape: tuple[int, ...]) -> bool:
    return len(declared) == len(shape) and all(each in (OPEN, size) for each, size in zip(declared, shape, strict=True))


def _without_ones(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)


@dataclass(frozen=True, eq=False)
class OnnxInput:
    """An input, with what is known of its axes."""

    name: str
    kind: np.dtype[Any]
    axis: int | None
    """The axis along which its rows lie, or None if it takes one row with no such axis."""
    batch: int | None
    """The rows that it must be given at once, if that is fixed."""
    shape: tuple[int, ...] | None
    """The shape of one row, if that is declared."""
    order: NDArray[np.intp] | None = None
    """If the user's rows have their axes in another order, this lists their values in the model's."""

    @classmethod
    def of(cls, declared: onnx.ValueInfoProto, graph: onnx.GraphProto) -> Self:
        """Read an input's declaration. If it declares no shape and the model has other inputs, it takes one column."""
        tensor, sizes = declared.type.tensor_type, _sizes(declared)
        kind = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
        if not sizes:
            return cls(declared.name, kind, 0, None, None if len(graph.input) == 1 else (1,))
        if len(sizes) == 1 and sizes[0] > 1:
            return cls(declared.name, kind, None, 1, tuple(sizes))
        axis = _batch_axis(declared, graph.output[0])
        batch = sizes.pop(axis)
        return cls(declared.name, kind, axis, None if batch == OPEN else batch, tuple(sizes))

    @property
    def width(self) -> int | None:
        """The number of values in a row, if that is fixed."""
        return None if self.shape is None or OPEN in self.shape else prod(self.shape)

    def for_rows(self, shape: tuple[int, ...]) -> Self | None:
        """Return the input as it takes rows of this shape, or None if it is not clear how it could.

        The rows are taken as they are if they fit. Otherwise their channels may move from one end to the other.
        """
        if self.shape is None:
            return replace(self, shape=shape)
        if min(len(_without_ones(self.shape)), len(_without_ones(shape))) < 2:
            return self  # A flat row has no axes to confuse.
        for declared, given in ((self.shape, shape), (_without_ones(self.shape), _without_ones(shape))):
            places = np.arange(prod(given)).reshape(given)
            moves = [np.moveaxis(places, -1, 0), *([np.moveaxis(places, 0, -1)] if len(given) > 2 else [])]
            fitting = [places] if _fits(declared, given) else [each for each in moves if _fits(declared, each.shape)]
            if len(fitting) == 1:
                sizes, order = iter(fitting[0].shape), fitting[0].ravel()
                settled = tuple(1 if size == 1 and declared != self.shape else next(sizes) for size in self.shape)
                return replace(self, shape=settled, order=None if np.all(np.diff(order) == 1) else order)
        return None

    def filled(self, columns: pd.DataFrame) -> NDArray[Any]:
        """Return the columns as a tensor with its rows first. A missing cell is NaN, or empty text."""
        shape = (OPEN,) if self.shape is None else self.shape
        if (open_sizes := shape.count(OPEN)) > 1:  # Only an image has several, and a flat one is taken to be square.
            side = round((columns.shape[1] / abs(prod(shape))) ** (1 / open_sizes))
            shape = tuple(side if size == OPEN else size for size in shape)
        values = self._values(columns)
        return (values if self.order is None else values[:, self.order]).reshape(len(columns), *shape)

    def _values(self, columns: pd.DataFrame) -> NDArray[Any]:
        if self.kind.kind == "O":
            each = (distinct_texts(column) for _, column in columns.items())
            return np.column_stack([np.array([*texts, ""])[index] for index, texts in each])
        if self.kind.kind not in "iub":
            return as_floats(columns).astype(self.kind)
        if columns.isna().any(axis=None):
            raise ValueError("it takes whole numbers, which cannot be missing")
        are_whole = all(kind.kind in "iub" for kind in columns.dtypes)
        return (columns.to_numpy(np.int64) if are_whole else as_floats(columns).round()).astype(self.kind)
