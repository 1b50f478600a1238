"""How the user's columns become the core's input codes, and what its answers stand for."""

from typing import Literal, Self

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
