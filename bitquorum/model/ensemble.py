"""The whole core: codes in, answers out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bitquorum.model import voter
from bitquorum.model.lead import lead
from bitquorum.model.member import Disturbance, Members, Runs
from bitquorum.spec.ensemble import Ensemble, Vote
from bitquorum.spec.words import Answers, join


@dataclass(frozen=True)
class Faults:
    """Ways for the hardware to be broken, for studies."""

    disturb: Disturbance | None = None
    stuck: Mapping[int, int] = field(default_factory=dict)
    """Members for which every lane of this one output neuron is 1, and every other output lane is 0."""


class Model:
    """Answers rows exactly as the core for `ensemble` does."""

    def __init__(self, ensemble: Ensemble, faults: Faults | None = None) -> None:
        self.ensemble, self._faults = ensemble, faults or Faults()
        self._members = Members(ensemble.members)
        self._runs = Runs.of(ensemble.members, ensemble.passes, ensemble.length)

    def split(self, codes: NDArray[np.uint16]) -> list[NDArray[np.uint16]]:
        """The rows in batches of the size that runs fastest."""
        return np.array_split(codes, max(1, -(-len(codes) // self._members.batch_rows(self._runs))))

    def running_scores(self, codes: NDArray[np.uint16]) -> Iterator[NDArray[np.int32]]:
        """The scores after each tick, shape (passes, members, outputs, rows), in one array that is overwritten."""
        ensemble = self.ensemble
        scores = np.zeros((ensemble.passes, len(ensemble.members), ensemble.outputs, len(codes)), np.int32)
        for counts in self._members.counts(codes, self._runs, self._faults.disturb):
            by_member = counts.reshape(scores.shape)
            for member, output in self._faults.stuck.items():
                by_member[:, member] = 0
                by_member[:, member, output] = ensemble.members[member].layers[-1].lanes
            scores += by_member
            yield scores

    def decide(self, scores: NDArray[np.int32], ticks: NDArray[np.int64] | int) -> Answers:
        """The answers for scores as `running_scores` gives them, and ticks of shape (passes, rows)."""
        by_row = scores.transpose(3, 0, 1, 2).astype(np.int64)
        ticks_by_row = np.broadcast_to(ticks, (scores.shape[0], scores.shape[3])).T.astype(np.int64)
        if isinstance(self.ensemble.voter, Vote):
            return voter.vote(self.ensemble.voter, by_row, ticks_by_row)
        return voter.order(by_row[..., 0], ticks_by_row)

    def _answer_batch(self, codes: NDArray[np.uint16]) -> Answers:
        stop, length = self.ensemble.early_stop, self.ensemble.length
        if stop is None:
            *_, scores = self.running_scores(codes)
            return self.decide(scores, length)
        ticks = np.full((self.ensemble.passes, len(codes)), length)
        final = np.zeros((), np.int32)
        for done, scores in enumerate(self.running_scores(codes), start=1):
            ticks = np.where(lead(scores) >= stop.lead, np.minimum(ticks, done + stop.lag), ticks)
            final = np.where((ticks == done)[:, None, None], scores, final)
            if done >= ticks.max(initial=0):
                break
        return self.decide(final, ticks)

    def batches(self, codes: NDArray[np.uint16]) -> Iterator[Answers]:
        """The answers to codes of shape (rows, inputs), a batch at a time, in memory that does not grow with them."""
        for batch in self.split(codes):
            yield self._answer_batch(batch)

    def answer(self, codes: NDArray[np.uint16]) -> Answers:
        return join(list(self.batches(codes)))
