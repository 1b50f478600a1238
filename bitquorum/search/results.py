"""What a search leaves in the report."""

from typing import Any

from bitquorum.record import Record
from bitquorum.scoring.results import Validation


class Alternative(Record):
    """Another design on the search's front, as its trial found it."""

    score: float
    """The accuracy or the RMSE, on fitting rows that the trial did not see."""
    cells: int
    """This is an estimate."""
    interval: int
    options: tuple[str, ...]
    """These arguments build it, in place of any goals."""


class Candidate(Record):
    """One design that a search tried."""

    settings: dict[str, Any]
    estimated_cells: int | None = None
    estimated_luts: int
    clocks: int
    validation: Validation


class Budget(Record):
    """The goals of a search, and how it chose this design."""

    max_luts: int
    """The bound on the cells. Without that goal, it is the search's own."""
    max_clocks: int | None
    max_interval: int | None = None
    min_accuracy: float | None = None
    max_rmse: float | None = None
    chosen: dict[str, Any]
    candidates: tuple[Candidate, ...]
    unmet: str | None = None
    """If no design meets the goals, this says what the nearest one lacks."""
