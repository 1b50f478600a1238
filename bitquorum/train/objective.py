"""What training minimises, as a gradient on the scores per tick."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.task import Units
from bitquorum.teachers.strays import Strays

Floats = NDArray[np.float32]


def balance(errors: NDArray[Any]) -> NDArray[Any]:
    """Return a weight for each target, along the last axis, that makes their mean squared errors equal.

    A tenth off any target's error then counts the same. Otherwise the hardest target would decide everything.
    """
    powers = np.square(errors).reshape(-1, errors.shape[-1]).mean(axis=0) + 1e-12
    return np.asarray(np.exp(np.log(powers).mean()) / powers)


class Loss(Protocol):
    """How a task compares scores per tick with what is wanted of them. Both have the outputs on their last axis."""

    @property
    def units(self) -> tuple[Units, ...]:
        """What the scores stand for. Each target has its own units, and classes share theirs."""

    def gradient(self, scores: Floats, wanted: Floats) -> Floats:
        """Return the gradient of the loss on the scores."""


@dataclass(frozen=True)
class Objective:
    """What is wanted of the members' scores on each row, and the loss that measures how far off they are."""

    wanted: Floats
    """The shape is (rows, outputs), or (members, rows, outputs) if the members differ. Classes have probabilities."""
    loss: Loss
    start: float | Floats
    """The score per tick that an untrained member should give, for all outputs or for each."""
    strays: Strays | None = None
    added: Floats | None = None
    """This is added to the scores first. Its shape is (members, rows, outputs)."""

    @property
    def outputs(self) -> int:
        """The number of scores that each member gives."""
        return int(self.wanted.shape[-1])

    def of_member(self, number: int) -> Self:
        """Return the objective of a member that trains alone. It has no others to disagree with on stray rows."""
        return replace(self, wanted=self.wanted if self.wanted.ndim == 2 else self.wanted[number], strays=None)

    def gradient(self, scores: Floats, rows: NDArray[np.intp]) -> Floats:
        """Return the gradient on scores of shape (members, batch, outputs), for row numbers of (members, batch)."""
        members = np.arange(len(rows))[:, None]
        if self.added is not None:
            scores = scores + self.added[members, rows]
        wanted = self.wanted.take(rows, axis=0) if self.wanted.ndim == 2 else self.wanted[members, rows]
        errors = self.loss.gradient(scores, wanted)
        if self.strays:
            self.strays.push_apart(scores, errors)
        if len(self.loss.units) > 1:
            errors *= balance(errors)
        return errors
