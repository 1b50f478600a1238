"""How an imitation compares with its model, as the report keeps it."""

from typing import Literal

from pydantic import Field

from bitquorum.record import Record


class Stage(Record):
    """One step on the way from an imported network to the hardware."""

    name: str
    score: float
    """The accuracy or the RMSE on the rows that are compared."""


class Conversion(Record):
    """How an ensemble compares with the imported model that it imitates."""

    stages: tuple[Stage, ...]
    agreement: float | None = None
    """The share of the rows on which the two give the same class, or the RMSE between them."""
    rows: Literal["held-out", "training", "validation"] = "held-out"
    """The rows that are compared. With none held out, they are all of those that the import was given."""
    validation: "Conversion | None" = None
    """With no held-out rows, this has the figures of just those training rows that set no weight of the ensemble."""
    labelled: bool = True
    """If this is false the rows had no labels, and every figure is measured against the model's own answers."""
    outputs: dict[str, str] = Field(default_factory=dict)
    """The class or the target that each of the model's outputs became."""
