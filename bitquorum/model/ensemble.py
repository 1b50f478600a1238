"""The whole core, which takes codes and gives answers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.model.early_stop import lead
from bitquorum.model.kinds import model_of
from bitquorum.model.member import Disturbance, Runs
from bitquorum.model.quantiles import QuantilesModel
from bitquorum.model.vote import VoteModel
from bitquorum.model.voter import VoterModel
from bitquorum.spec.answers import Answers, join
from bitquorum.spec.ensemble import Ensemble

_VOTERS: dict[str, Callable[[Any], VoterModel]] = {
    "vote": VoteModel,
    "parallel vote": VoteModel,
    "quantiles": QuantilesModel,
}


@dataclass(frozen=True)
class Faults:
    """Ways for the hardware to be broken, for studies."""

    disturb: Disturbance | None = None
    stuck: Mapping[int, int] = field(default_factory=dict)
    """Each of these members always gives its top count to the one output that is named, and 0 to the others."""


class Model:
    """Answers rows exactly as the core for `ensemble` does. Codes always have the shape (rows, inputs)."""

    def __init__(self, ensemble: Ensemble, faults: Faults | None = None) -> None:
        self.ensemble = ensemble
        self.voter = _VOTERS[ensemble.voter.kind](ensemble.voter)
        self._faults = faults or Faults()
        self._members = model_of(ensemble.members)
        self._runs = Runs.of(ensemble.members, ensemble.passes, ensemble.length)

    def split(self, codes: NDArray[np.uint16]) -> list[NDArray[np.uint16]]:
        """Cut the rows into batches of the size that runs fastest."""
        return np.array_split(codes, max(1, ceil(len(codes) / self._members.batch_rows(self._runs))))

    def running_scores(self, codes: NDArray[np.uint16]) -> Iterator[NDArray[np.int32]]:
        """Yield the scores after each tick, in one array of shape (passes, members, outputs, rows) that is reused."""
        sizes = self.ensemble.scores
        scores = np.zeros((sizes.passes, sizes.members, sizes.outputs, len(codes)), np.int32)
        scores += np.array(sizes.starts, np.int32)[:, None]
        for counts in self._members.counts(codes, self._runs, self._faults.disturb):
            by_member = counts.reshape(scores.shape)
            for member, output in self._faults.stuck.items():
                by_member[:, member] = 0
                by_member[:, member, output] = sizes.top_count
            scores += by_member
            yield scores

    def decide(self, scores: NDArray[np.int32], ticks: NDArray[np.int64] | int) -> Answers:
        """Answer from scores as `running_scores` gives them, and ticks of shape (passes, rows)."""
        by_row = scores.transpose(3, 0, 1, 2).astype(np.int64)
        ticks_by_row = np.broadcast_to(ticks, (scores.shape[0], scores.shape[3])).T.astype(np.int64)
        return self.voter.decide(by_row, ticks_by_row)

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
        """Yield the answers a batch at a time, in memory that does not grow with the rows."""
        for batch in self.split(codes):
            yield self._answer_batch(batch)

    def answer(self, codes: NDArray[np.uint16]) -> Answers:
        """Return the answers to all the rows."""
        return join(list(self.batches(codes)))

    def answer_exactly(self, codes: NDArray[np.uint16]) -> Answers:
        """Answer as one full pass of the same weights would in exact arithmetic. These scores are not whole."""
        scores: NDArray[Any] = (
            self._members.exact_rates(codes)[:, None] * self.ensemble.length + self.ensemble.scores.starts
        )
        return self.voter.decide(scores, np.full((len(codes), 1), self.ensemble.length))
