"""From the members' scores to their quantiles."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.answers import Answers, Integers, ValueAnswers
from bitquorum.circuit.vote.quantiles import Quantiles


def _sorted_votes(scores: Integers) -> Integers:
    return np.sort(scores.reshape(len(scores), scores.shape[1] * scores.shape[2], *scores.shape[3:]), axis=1)


@dataclass(frozen=True)
class QuantilesModel:
    """The model of a `Quantiles` voter."""

    voter: Quantiles

    def decide(self, scores: Integers, ticks: Integers) -> ValueAnswers:
        """Take the quantiles of scores of shape (rows, passes, members, targets)."""
        scores = scores[..., 0] if scores.shape[3] == 1 else scores
        ordered = _sorted_votes(scores)
        quantiles = {name: ordered[:, rank] for name, rank in self.voter.ranks(ordered.shape[1]).items()}
        return ValueAnswers(ticks=ticks, out_of_range=np.zeros(len(scores), np.int64), score=scores, **quantiles)

    def ties(self, answers: Answers) -> list[NDArray[np.bool_]]:
        """Mark the rows on which two votes have the same score."""
        return [(np.diff(_sorted_votes(answers.score), axis=1) == 0).reshape(len(answers), -1).any(axis=1)]
