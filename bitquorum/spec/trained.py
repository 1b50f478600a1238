"""A trained design: what a build folder keeps."""

from typing import Self

from pydantic import Field, model_validator

from bitquorum.spec.ensemble import Ensemble, Vote
from bitquorum.spec.record import Record
from bitquorum.spec.schema import Schema
from bitquorum.spec.settings import Design

FORMAT = 1
"""Of the build folder."""


class Band(Record):
    """Turns a regression's scores into the user's units, and gives the calibrated band.

    A score stands for `offset + scale * score`. The band reaches `factor * (floor + p90 - p10)` to each side of the
    median, in those units.
    """

    scale: float = Field(gt=0)
    offset: float
    floor: float = Field(gt=0)
    factor: float = Field(ge=0)


class Trained(Record):
    """The ensemble, with what the host needs on either side of it."""

    format: int = FORMAT
    design: Design
    """With every choice filled in."""
    table: Schema
    ensemble: Ensemble
    band: Band | None = None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        classes = isinstance(self.ensemble.voter, Vote)
        if (len(self.table.inputs), self.table.bits) != (self.ensemble.inputs, self.ensemble.bits):
            raise ValueError("the columns do not match the ensemble's inputs")
        if classes != (self.band is None) or (classes and len(self.table.labels) != self.ensemble.outputs):
            raise ValueError("the labels or the band do not match the ensemble's outputs")
        return self
