"""The whole core, which takes words and gives answers."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from math import ceil
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.answers import Answers, Integers, join
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.signal.path import SignalPath
from bitquorum.circuit.signal.windows import Windows
from bitquorum.circuit.words import Words
from bitquorum.model.front_end import codes_of, out_of_range
from bitquorum.model.kinds import model_of
from bitquorum.model.member import Disturbance, Runs
from bitquorum.model.signal.scores import scored, side_by_side
from bitquorum.model.vote.classes import VoteModel
from bitquorum.model.vote.early_stop import lead
from bitquorum.model.vote.quantiles import QuantilesModel


class VoterModel(Protocol):
    """Turns the members' scores into answers."""

    def decide(self, scores: Integers, ticks: Integers) -> Answers:
        """Answer from scores of shape (rows, passes, members, outputs) and ticks of shape (rows, passes)."""

    def ties(self, answers: Answers) -> list[NDArray[np.bool_]]:
        """Mark the rows that show each kind of tie. A faulty voter is likeliest to go wrong on them."""


_VOTERS: dict[str, Callable[[Any], VoterModel]] = {
    "vote": VoteModel,
    "parallel vote": VoteModel,
    "running vote": VoteModel,
    "quantiles": QuantilesModel,
    "parallel quantiles": QuantilesModel,
}


@dataclass(frozen=True)
class Faults:
    """Ways for the hardware to be broken, for studies."""

    disturb: Disturbance | None = None
    stuck: Mapping[int, int] = field(default_factory=dict)
    """Each of these members always gives its top count to the one output that is named, and 0 to the others."""


class Model:
    """Answers rows exactly as the core for `ensemble` does."""

    def __init__(self, ensemble: Ensemble, faults: Faults | None = None) -> None:
        self.ensemble = ensemble
        self.voter = _VOTERS[ensemble.voter.kind](ensemble.voter)
        self._faults = faults or Faults()
        self._members = model_of(ensemble.members)
        self._inputs_read = ensemble.inputs_read if ensemble.front_end else []
        self._runs = Runs.of(ensemble.members, ensemble.passes, ensemble.length)

    def split(self, words: Words) -> list[Words]:
        """Cut the rows into batches of the size that runs fastest."""
        return np.array_split(words, max(1, ceil(len(words) / self._members.batch_rows(self._runs))))

    def running_scores(self, words: Words, ticks: Sequence[int] = ()) -> Iterator[NDArray[np.int32]]:
        """Yield the scores after each of these numbers of ticks, or after every tick.

        Each has the shape (passes, members, outputs, rows).
        """
        sizes, ticks = self.ensemble.scores, ticks or range(1, self.ensemble.length + 1)
        starts = np.array(sizes.starts, np.int32)[:, None]
        codes = codes_of(self.ensemble.front_end, words)
        running = self._members.running_scores(codes, self._runs, ticks, self._faults.disturb)
        for done, counted in zip(ticks, running, strict=True):
            scores = counted.reshape(sizes.passes, sizes.members, sizes.outputs, len(words)) + starts
            for member, output in self._faults.stuck.items():
                scores[:, member] = starts
                scores[:, member, output] += done * sizes.top_count
            yield scores

    def decide(self, scores: NDArray[np.int32], ticks: NDArray[np.int64] | int) -> Answers:
        """Answer from scores as `running_scores` gives them, and ticks of shape (passes, rows). No row is flagged."""
        by_row = scores.transpose(3, 0, 1, 2).astype(np.int64)
        ticks_by_row = np.broadcast_to(ticks, (scores.shape[0], scores.shape[3])).T.astype(np.int64)
        return self.voter.decide(by_row, ticks_by_row)

    def flagged(self, answers: Answers, words: Words) -> Answers:
        """Add what the range check finds in these rows to the voter's answers."""
        front_end = self.ensemble.front_end
        return answers.flagged(out_of_range(front_end, self._inputs_read, words)) if front_end else answers

    def _answer_batch(self, words: Words) -> Answers:
        return self.flagged(self._voted(words), words)

    def _voted(self, words: Words) -> Answers:
        stop, length = self.ensemble.early_stop, self.ensemble.length
        if stop is None:
            return self.decide(next(self.running_scores(words, [length])), length)
        ticks = np.full((self.ensemble.passes, len(words)), length)
        final = np.zeros((), np.int32)
        for done, scores in enumerate(self.running_scores(words), start=1):
            ticks = np.where(lead(scores) >= stop.lead, np.minimum(ticks, done + stop.lag), ticks)
            final = np.where((ticks == done)[:, None, None], scores, final)
            if done >= ticks.max(initial=0):
                break
        return self.decide(final, ticks)

    def _answer_windows(self, windows: Windows) -> Iterator[Answers]:
        for batch in side_by_side(SignalPath.of(self.ensemble.signal), windows):
            for scores, is_outside in scored(self.ensemble, batch):
                ticks = np.full((len(scores), 1), self.ensemble.length)
                yield self.voter.decide(scores[:, None], ticks).flagged(is_outside)

    def batches(self, words: Words | Windows) -> Iterator[Answers]:
        """Yield the answers a batch at a time, in memory that does not grow with the rows.

        To a core for signals, plain words are the samples of one recording.
        """
        if isinstance(words, Windows):
            yield from self._answer_windows(words)
            return
        if path := self.ensemble.signal:
            yield from self._answer_windows(Windows.all_of(words, np.array([0, len(words)]), path.window, path.stride))
            return
        batches = self.split(words)
        # A disturbance draws random numbers, so its batches must run in order.
        threads = 1 if self._faults.disturb else os.cpu_count() or 1
        with ThreadPoolExecutor(threads) as pool:
            for start in range(0, len(batches), threads):
                yield from pool.map(self._answer_batch, batches[start : start + threads])

    def answer(self, words: Words | Windows) -> Answers:
        """Return the answers to all the rows."""
        return join(list(self.batches(words)))

    def answer_exactly(self, words: Words) -> Answers:
        """Answer as one full pass of the same weights would in exact arithmetic. These scores are not whole."""
        length, codes = self.ensemble.length, codes_of(self.ensemble.front_end, words)
        scores: NDArray[Any] = self._members.exact_rates(codes)[:, None] * length + self.ensemble.scores.starts
        return self.voter.decide(scores, np.full((len(words), 1), length))
