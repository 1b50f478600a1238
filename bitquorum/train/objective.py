"""What training minimises, as a gradient on the scores per tick."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.task import Units
from bitquorum.train.strays import Strays

Floats = NDArray[np.float32]


def balance(errors: NDArray[Any]) -> NDArray[Any]:
    """Return a weight for each target, along the last axis, that makes their mean squared errors equal.

    A tenth off any target's error then counts the same. Otherwise the hardest target would decide everything.
    """
    powers = np.square(errors).reshape(-1, errors.shape[-1]).mean(axis=0) + 1e-12
    return np.asarray(np.exp(np.log(powers).mean()) / powers)


@dataclass(frozen=True)
class Objective:
    """A loss on the members' scores per tick."""

    wanted: Floats
    """What each output should give, with shape (rows, outputs), or (members, rows, outputs) if the members differ."""
    error: Callable[[Floats, Floats], Floats]
    """This takes scores and what is wanted of them, and gives the gradient of the loss on the scores."""
    units: tuple[Units, ...]
    """There is one for each target. Classes share theirs."""
    start: float | Floats
    """The score per tick that an untrained member should give, for all outputs or for each."""
    strays: Strays | None = None
    added: Floats | None = None
    """This is added to the scores first. Its shape is (members, rows, outputs)."""

    @property
    def outputs(self) -> int:
        """The number of scores that each member gives."""
        return int(self.wanted.shape[-1])

    def gradient(self, scores: Floats, rows: NDArray[np.intp]) -> Floats:
        """Return the gradient on scores of shape (members, batch, outputs), for row numbers of (members, batch)."""
        members = np.arange(len(rows))[:, None]
        if self.added is not None:
            scores = scores + self.added[members, rows]
        wanted = self.wanted.take(rows, axis=0) if self.wanted.ndim == 2 else self.wanted[members, rows]
        errors = self.error(scores, wanted)
        if self.strays:
            self.strays.push_apart(scores, errors)
        if len(self.units) > 1:
            errors *= balance(errors)
        return errors
