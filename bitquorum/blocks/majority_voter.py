"""The block that picks a class."""

import numpy as np
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from numpy.typing import ArrayLike, NDArray

from bitquorum.circuit.scores import ScoreFormat
from bitquorum.circuit.voter import ParallelVote
from bitquorum.errors import InputError
from bitquorum.hdl.logic.layouts import array
from bitquorum.hdl.vote.parallel import ParallelVoteCircuit
from bitquorum.model.vote.classes import VoteModel
from bitquorum.settings import limits


class MajorityVoter(wiring.Component):
    """Finds the class with the most votes, for new scores in every clock.

    Each member votes for the class of its highest score. Among classes with equal votes the highest sum of scores
    wins. Any other tie goes to the lower class.

    Parameters
    ----------
    members, classes: How many there are.
    score_bits: The width of a score. With 1, a member simply sets the bit of the class that it votes for.

    Ports
    -----
    scores: An array, indexed as ``scores[member][class]``.
    winner, votes: The class and its votes, `latency` clocks later.
    """

    def __init__(self, members: int, classes: int, score_bits: int = 1) -> None:
        if not (1 <= members <= limits.MEMBERS and 2 <= classes <= limits.CLASSES and 1 <= score_bits <= 24):
            raise InputError(
                f"a voter has from 1 to {limits.MEMBERS} members, 2 to {limits.CLASSES} classes and 1 to 24 score bits"
            )
        self._voter = ParallelVote(majority=True, weights=(1,) * members, review_votes=0)
        self._sizes = sizes = ScoreFormat(1, members, classes, top_count=2**score_bits - 1, length=1)
        self.latency = self._voter.latency(sizes)
        outputs = {"winner": Out(sizes.class_bits), "votes": Out(members.bit_length())}
        super().__init__({"scores": In(array(score_bits, members, classes))} | outputs)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.vote = vote = ParallelVoteCircuit(self._voter, self._sizes)
        m.d.comb += vote.scores[0].eq(self.scores)
        m.d.comb += [self.winner.eq(vote.verdict["class"]), self.votes.eq(vote.verdict.votes)]
        return m

    def model(self, scores: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return each row's winner and its votes, from scores of shape (rows, members, classes)."""
        of_one_pass = np.asarray(scores, np.int64)[:, None]
        answers = VoteModel(self._voter).decide(of_one_pass, np.ones((len(of_one_pass), 1), np.int64))
        return answers.class_, answers.votes
