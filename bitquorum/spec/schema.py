"""How the user's columns become the core's input codes, and what its answers stand for."""

from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from bitquorum.spec.record import Record

Task = Literal["classify", "regress"]
MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
"""What a missing cell usually holds."""


class Input(Record):
    """One input of the core: a number column, or one category of a text column."""

    column: str
    low: float
    high: float
    fill: float
    """The value that a missing cell takes."""
    category: str | None = None
    """If set, the value is 1 where the cell holds this text, and 0 where it holds another."""

    @property
    def name(self) -> str:
        return self.column if self.category is None else f"{self.column} is {self.category}"

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if not self.low < self.high:
            raise ValueError("high must be above low")
        return self


class Schema(Record):
    """Everything that `predict` needs to treat a new table as training treated its own."""

    task: Task
    bits: int = Field(ge=1, le=12)
    inputs: tuple[Input, ...] = Field(min_length=1)
    columns: tuple[str, ...]
    """Every column of the training table in order, target included. A table with no header is matched by position."""
    target: str
    labels: tuple[str, ...] = ()
    """The user's own text for each class. Empty for regression."""
    label_kind: Literal["text", "int", "float", "bool"] | None = None
    """What the labels were, if they came from Python and not from a file."""
    named: bool = True
    """False if the training table had no header, so that the column names are made up."""
    missing: tuple[str, ...] | None = None
    """What a missing cell holds, if not empty. None stands for the usual marks."""
    decimal: Literal[".", ","] | None = None
    """The training table's decimal mark, if it was given or shown. It settles what 4.500 means in a new table."""

    @property
    def sources(self) -> dict[str, list[str]]:
        """Map each column that inputs come from to its categories. A number column has none."""
        sources: dict[str, list[str]] = {}
        for entry in self.inputs:
            sources.setdefault(entry.column, []).extend([] if entry.category is None else [entry.category])
        return sources

    def layout(self, width: int) -> tuple[str, ...]:
        """Return the columns that a table of this width has if it has no header. A narrower one lacks the target."""
        return tuple(column for column in self.columns if column != self.target or width >= len(self.columns))

    def encode(
        self, inputs: Iterable[NDArray[Any]], rows: int
    ) -> tuple[NDArray[np.uint16], NDArray[np.bool_], NDArray[np.float32]]:
        """Return the codes, the rows that were clipped, and the values with each NaN filled.

        The values come one input at a time, so that the whole table is never held in float64.
        """
        top = 2**self.bits - 1
        codes = np.empty((len(self.inputs), rows), dtype=np.uint16)
        values = np.empty(codes.shape, dtype=np.float32)
        clipped = np.zeros(rows, dtype=bool)
        for index, (entry, given) in enumerate(zip(self.inputs, inputs, strict=True)):
            x = given.astype(np.float64)
            x[np.isnan(x)] = entry.fill
            with np.errstate(over="ignore"):
                code = np.floor((x - entry.low) / (entry.high - entry.low) * top + 0.5)
                values[index] = x
            clipped |= (code < 0) | (code > top)
            codes[index] = np.clip(code, 0, top)
        return np.ascontiguousarray(codes.T), clipped, np.ascontiguousarray(values.T)


def decode(codes: ArrayLike, schema: Schema) -> NDArray[np.float64]:
    """Return the value, in the user's units, that each code stands for."""
    low = np.array([entry.low for entry in schema.inputs])
    high = np.array([entry.high for entry in schema.inputs])
    values: NDArray[np.float64] = low + np.asarray(codes, dtype=np.float64) / (2**schema.bits - 1) * (high - low)
    return values
