"""From the members' scores to a class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.answers import Answers, ClassAnswers, Integers, NoveltyAnswers
from bitquorum.circuit.vote.classes import RANGE_FRACTION_BITS, Vote


@dataclass(frozen=True)
class VoteModel:
    """The model of a `Vote`."""

    voter: Vote

    def totals(self, scores: Integers) -> Integers:
        """Return each class's weighted sum of scores, with shape (rows, classes)."""
        return np.asarray(np.einsum("rpmc,m->rc", scores, np.array(self.voter.weights)))

    def _tally(self, scores: Integers) -> tuple[Integers, Integers, NDArray[np.bool_]]:
        """Return each class's votes, its weighted sum of scores, and whether that sum gets to decide."""
        votes = (scores.argmax(axis=3)[..., None] == np.arange(scores.shape[3])).sum(axis=(1, 2))
        totals = self.totals(scores)
        leaders = votes == votes.max(axis=1, keepdims=True) if self.voter.majority else np.ones_like(votes, np.bool_)
        return votes, totals, leaders

    def leads(self, scores: Integers, winners: Integers) -> Integers:
        """Say how far each winner's weighted sum is ahead of the best other one. A majority can make that negative."""
        totals = self.totals(scores)
        is_winner = np.arange(totals.shape[1]) == winners[:, None]
        return np.asarray(totals[is_winner] - np.where(is_winner, 0, totals).max(axis=1))

    def decide(self, scores: Integers, ticks: Integers) -> ClassAnswers:
        """Classify from scores of shape (rows, passes, members, classes) and ticks of shape (rows, passes)."""
        votes, totals, leaders = self._tally(scores)
        rows, winners = np.arange(len(scores)), np.where(leaders, totals, -np.inf).argmax(axis=1)
        review = votes[rows, winners] < self.voter.review_votes
        if self.voter.review_range is not None:
            span = np.ptp(scores[rows, :, :, winners], axis=(1, 2))
            review |= span > (self.voter.review_range * ticks[:, -1]) >> RANGE_FRACTION_BITS
        if self.voter.review_lead is not None:
            review |= self.leads(scores, winners) < self.voter.review_lead
        fields = {"class_": winners, "votes": votes[rows, winners], "choice": scores.argmax(axis=3)}
        fields["out_of_range"] = np.zeros(len(scores), np.int64)
        if self.voter.novel_below is None:
            return ClassAnswers(ticks=ticks, score=scores, review=review.astype(np.int64), **fields)
        novel = (totals[rows, winners] < self.voter.novel_below).astype(np.int64)
        return NoveltyAnswers(ticks=ticks, score=scores, review=review | novel, novel=novel, **fields)

    def ties(self, answers: Answers) -> list[NDArray[np.bool_]]:
        """Mark the rows that show each kind of tie or near miss."""
        answers = ClassAnswers.of(answers)
        votes, totals, leaders = self._tally(answers.score)
        winning_total = np.take_along_axis(totals, answers.class_[:, None], axis=1)
        totals_tie = (leaders & (totals == winning_total)).sum(axis=1) > 1
        votes_tie, first_won = leaders.sum(axis=1) > 1, leaders.argmax(axis=1) == answers.class_
        is_best = answers.score == answers.score.max(axis=3, keepdims=True)
        a_members_scores_tie = (is_best.sum(axis=3) > 1).any(axis=(1, 2))
        votes_and_totals_differ = totals.argmax(axis=1) != votes.argmax(axis=1)
        barely_flagged = answers.votes == self.voter.review_votes - 1
        short_of_lead = (self.voter.review_lead or 0) - self.leads(answers.score, answers.class_)
        return [
            totals_tie,
            votes_tie & ~first_won,
            votes_tie & first_won,
            a_members_scores_tie,
            votes_and_totals_differ,
            barely_flagged,
            short_of_lead == 0,
            short_of_lead == 1,
            winning_total[:, 0] == self.voter.novel_below,
            winning_total[:, 0] + 1 == self.voter.novel_below,
        ]
