"""What members learn from: the fitting rows alone, or those and a teacher's answers to rows near them."""

from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.schema import Schema
from bitquorum.data.encoding import Rows
from bitquorum.settings.design import Design
from bitquorum.train.kind import Changes
from bitquorum.train.split import Split


@dataclass(frozen=True)
class Material:
    """The rows for one training. The targets of a teacher's classes are probabilities, with a column for each."""

    rows: Rows
    count: int
    """Open settings suit a table of this many rows."""
    member_targets: NDArray[Any] | None = None
    """If there are several teachers, these are the targets of each. The members share them out in turn."""
    gain_factor: float = 1
    """A larger network must gain this many times as much as usual in a trial."""
    settings: Changes = field(default_factory=dict)


@dataclass(frozen=True)
class Standard:
    """What a teacher achieves on the rows that the folds judge. Its students are unlikely to do better."""

    answers: NDArray[np.float64]
    """The probabilities of the classes, or the values of the targets."""
    suits_sums: bool
    """Whether weighted sums have much of a say in them."""


class Course(Protocol):
    """Where the members' targets come from. A course serves one split of one table."""

    def material(self, design: Design, schema: Schema, rows: Split, fold: int | None = None) -> Material:
        """Return what such a design learns from. With a `fold`, that is only from the fitting rows that it sees."""

    def standard(self) -> Standard | None:
        """Say what can be achieved, if a teacher has shown it."""
        return None


def with_made_rows(real: Rows, made: Rows, parents: NDArray[np.intp], made_weight: float | NDArray[Any]) -> Rows:
    """Join rows to those that were made from them, each of which counts `made_weight` times as much as its parent.

    A row and those made from it are one group, so that no trial is judged on a near copy of what it learned.
    """
    weights = (real.weights[parents] * made_weight).astype(np.float32)
    return real.followed_by(
        replace(made, groups=real.groups[parents], weights=weights, is_made=np.ones(len(made), bool))
    )
