"""The `[data]` settings, and the account of what was read."""

from typing import Literal

from pydantic import Field

from bitquorum.spec import limits
from bitquorum.spec.record import Record
from bitquorum.spec.schema import Task


class DataSettings(Record):
    """Where the rows come from and how they are encoded."""

    path: str | None = Field(None, description="The table, relative to this file.")
    builtin: Literal["digits", "parabola"] | None = Field(None, description="A bundled data set, instead of a path.")
    target: str | None = Field(None, description="The column to predict. Default: the last one.")
    task: Task | None = Field(None, description='"classify" or "regress". Default: decided from the target column.')
    test: str | None = Field(None, description="A table of held-out rows. Default: a seeded 25% of the rows.")
    features: int | None = Field(
        None, ge=1, le=limits.INPUTS, description="Keep this many columns, the most telling ones. Default: all."
    )
    bits: int | None = Field(None, ge=1, le=12, description="Bits per input. Default: 6 for classes, 8 for regression.")
    headroom: float | None = Field(
        None,
        ge=0,
        le=4,
        description="Room on each side of an input's training range, as a share of that range. "
        "Default: 0 for classes, 0.25 for regression.",
    )
    header: bool | None = Field(None, description="Whether the table has a header. Default: decided from the file.")


class Reading(Record):
    """What was read from the user's table, for the summary."""

    rows: int
    held_out_rows: int
    task: Task
    target: str
    used: tuple[str, ...]
    left_out: dict[str, str]
    """Column to reason."""
    filled: dict[str, str]
    """Column to how its missing cells were filled."""
    notes: tuple[str, ...]
    digest: str
    """A hash of the table's values, whatever form the file had and however it was split."""
