"""What the model of every kind of neuron does: it runs members side by side on a batch of rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.member import Member
from bitquorum.circuit.words import Codes
from bitquorum.model import source

Disturbance = Callable[[NDArray[np.int8]], NDArray[np.int8]]
"""A function that takes one tick of a group of streams, and returns the bits that later neurons see."""


@dataclass(frozen=True)
class Runs:
    """Everything random about some runs, each of which is one pass of one member."""

    members: NDArray[np.intp]
    """Which member each run uses, with shape (runs,)."""
    draws: NDArray[np.int64]
    """The draws of that member's sources, with shape (runs, sources, ticks)."""
    passes: NDArray[np.intp]
    """Which of that member's passes each run is, with shape (runs,)."""

    @classmethod
    def of(cls, members: Sequence[Member], passes: int, length: int) -> Self:
        """Return the runs that the hardware makes for every row, pass by pass."""
        drawn = [[source.draws(each, passes, length) for each in member.sources] for member in members]
        draws = np.array(drawn, np.int64).reshape(len(members), len(drawn[0]), passes, length)
        by_run = draws.transpose(2, 0, 1, 3).reshape(passes * len(members), len(drawn[0]), length)
        return cls(np.tile(np.arange(len(members)), passes), by_run, np.arange(passes).repeat(len(members)))


class Members(ABC):
    """The model of some members that have one shape."""

    @abstractmethod
    def batch_rows(self, runs: Runs) -> int:
        """Say how many rows `running_scores` should be given at once."""

    @abstractmethod
    def running_scores(
        self, codes: Codes, runs: Runs, ticks: Sequence[int], disturb: Disturbance | None = None
    ) -> Iterator[NDArray[np.int32]]:
        """Yield the scores after each of these ascending numbers of ticks, with shape (runs, outputs, rows).

        They may all be one array, which changes as the ticks go on.
        """

    @abstractmethod
    def exact_rates(self, codes: Codes) -> NDArray[np.float64]:
        """Return the scores per tick in exact arithmetic, with shape (rows, members, outputs)."""

    @abstractmethod
    def connections(self, member: int) -> list[NDArray[np.float64]]:
        """Say how strongly each layer of one member reads the streams before it, with shape (neurons, streams)."""

    def covering_rows(self, codes: Codes, runs: Runs) -> NDArray[np.intp]:
        """Pick rows whose scores depend, between them, on every constant. None is needed if any row would do."""
        return np.zeros(0, np.intp)

    def scores(self, codes: Codes, runs: Runs) -> NDArray[np.int32]:
        """Return the counts summed over all ticks, with shape (rows, runs, outputs)."""
        step, length = self.batch_rows(runs), runs.draws.shape[2]
        batches = (codes[start : start + step] for start in range(0, len(codes), step))
        return np.concatenate([next(self.running_scores(each, runs, [length])).transpose(2, 0, 1) for each in batches])
