"""The records of answers that the model, the simulated RTL and a board all return.

Each field is a field of the core's answer word, with rows on its first axis.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from math import prod
from typing import Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

FLAGS = "review", "novel"
"""A word that is out of range sets these fields too, in an answer that has them."""


@dataclass(frozen=True, eq=False)
class Answers(ABC):
    """The answers to some rows."""

    ticks: Integers
    """The ticks that each pass ran, with shape (rows, passes)."""
    score: Integers
    """Every vote's scores, with shape (rows, passes, members) and, for classes or several targets, one more axis.

    That axis is empty if the answers came from a core that does not send its scores.
    """
    out_of_range: Integers
    """Whether the core saw a word far outside the training range. One that takes codes never does."""

    def __len__(self) -> int:
        return len(self.ticks)

    def by_name(self) -> dict[str, Integers]:
        """Return the fields under the names that they have in the answer word."""
        return {field.name.rstrip("_"): getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_names(cls, values: Mapping[str, Integers]) -> Self:
        """Make a record from fields as `by_name` gives them."""
        return cls(**{field.name: values[field.name.rstrip("_")] for field in fields(cls)})

    @classmethod
    def of(cls, answers: "Answers") -> Self:
        """Return `answers` as this type of record, for code that deals with one task only."""
        if not isinstance(answers, cls):
            raise TypeError(f"expected {cls.__name__}, but got {type(answers).__name__}")
        return answers

    def flagged(self, out_of_range: NDArray[np.bool_]) -> Self:
        """Return the answers with `out_of_range` set in these rows, and with it any flag that they have."""
        names = {"out_of_range", *FLAGS} & self.by_name().keys()
        return replace(self, **{name: getattr(self, name) | out_of_range for name in names})

    @abstractmethod
    def sureness(self) -> NDArray[np.float64]:
        """Return numbers that order the rows from least to most sure. Their values mean nothing more."""


@dataclass(frozen=True, eq=False)
class ClassAnswers(Answers):
    """The answers of a classifier."""

    class_: Integers
    votes: Integers
    """The votes for the winning class."""
    review: Integers
    choice: Integers
    """The class that each vote went to, with shape (rows, passes, members)."""

    def rates(self) -> NDArray[np.float64]:
        """Return the scores per tick, with shape (rows, passes, members, classes)."""
        return self.score / self.ticks[:, :, None, None]

    def winning_rates(self) -> NDArray[np.float64]:
        """Return each vote's score per tick for the winning class, with shape (rows, votes)."""
        if not self.score.shape[3]:
            return np.full((len(self), self.score.shape[1] * self.score.shape[2]), np.nan)
        rates = np.take_along_axis(self.rates(), self.class_[:, None, None, None], axis=3)
        return rates.reshape(len(rates), rates.shape[1] * rates.shape[2])

    def sureness(self) -> NDArray[np.float64]:
        """Rows go by their votes, and then by the winner's lead in mean score per tick, or else by the flag."""
        if not self.score.shape[3]:
            return np.asarray(self.votes - self.review / 2)
        rates = self.rates().mean(axis=(1, 2))
        is_winner = np.arange(rates.shape[1]) == self.class_[:, None]
        lead = rates[is_winner] - np.where(is_winner, -np.inf, rates).max(axis=1)
        # This squeezes the lead to within half a vote.
        return np.asarray(self.votes + np.arctan(lead) / np.pi)


@dataclass(frozen=True, eq=False)
class NoveltyAnswers(ClassAnswers):
    """The answers of a classifier whose scores say how well a row matches what it has learned."""

    novel: Integers

    def sureness(self) -> NDArray[np.float64]:
        """Novel rows come first, whatever their votes."""
        return np.asarray(super().sureness() - self.novel * (prod(self.choice.shape[1:]) + 1))


@dataclass(frozen=True, eq=False)
class ValueAnswers(Answers):
    """The answers of a regression, which are quantiles of its votes' scores.

    With several targets, every field but `ticks` and `out_of_range` has a last axis for them.
    """

    median: Integers
    p10: Integers
    p90: Integers
    min: Integers
    max: Integers

    def sureness(self) -> NDArray[np.float64]:
        """Rows go by the width of their band, or of all their bands together."""
        return np.asarray((self.p10 - self.p90).reshape(len(self), -1).sum(axis=1), np.float64)

    def of_target(self, number: int) -> "ValueAnswers":
        """Return the answers for one of several targets."""
        shared = ["ticks", "out_of_range", *([] if self.score.shape[-1] else ["score"])]
        return replace(self, **{name: each[..., number] for name, each in self.by_name().items() if name not in shared})


def join(batches: Sequence[Answers]) -> Answers:
    """Put batches of answers together, in order."""
    named = [batch.by_name() for batch in batches]
    return batches[0].from_names({name: np.concatenate([each[name] for each in named]) for name in named[0]})
