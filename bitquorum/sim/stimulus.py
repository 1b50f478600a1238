"""Rows that reach the corners which a user's data may miss."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.model.ensemble import Model
from bitquorum.spec.ensemble import Ensemble, Vote
from bitquorum.spec.words import Answers

_SEARCHED_TICKS = 4_000_000
"""Member ticks that the search for ties may spend."""


def extreme_rows(ensemble: Ensemble) -> NDArray[np.uint16]:
    """All inputs at the bottom, all at the top, and each half at one end."""
    top, odd = (1 << ensemble.bits) - 1, np.arange(ensemble.inputs) % 2
    return (top * np.array([odd * 0, odd * 0 + 1, odd, 1 - odd])).astype(np.uint16)


def blended_rows(
    ensemble: Ensemble, codes: NDArray[np.uint16], count: int, rng: np.random.Generator
) -> NDArray[np.uint16]:
    """Rows between two of `codes`, where classes meet, and a quarter at random."""
    random = rng.integers(1 << ensemble.bits, size=(count, ensemble.inputs))
    ends = codes if len(codes) else random
    a, b = ends[rng.integers(len(ends), size=(2, count))]
    blends = np.round(a + rng.uniform(0.3, 0.7, (count, 1)) * (b.astype(np.int64) - a))
    return np.where(np.arange(count)[:, None] % 4 == 3, random, blends).astype(np.uint16)


def _corners(voter: Vote, answers: Answers) -> list[NDArray[np.bool_]]:
    scores = answers["score"]
    votes = (answers["choice"][..., None] == np.arange(scores.shape[3])).sum(axis=(1, 2))
    totals = np.einsum("rpmc,m->rc", scores, np.array(voter.weights))
    leaders = votes == votes.max(axis=1, keepdims=True) if voter.majority else np.ones_like(votes, np.bool_)
    tied, first = leaders.sum(axis=1) > 1, leaders.argmax(axis=1) == answers["class"]
    winning = np.take_along_axis(totals, answers["class"][:, None], axis=1)
    return [
        (leaders & (totals == winning)).sum(axis=1) > 1,
        tied & ~first,
        tied & first,
        ((scores == scores.max(axis=3, keepdims=True)).sum(axis=3) > 1).any(axis=(1, 2)),
        totals.argmax(axis=1) != votes.argmax(axis=1),
        answers["votes"] == voter.review_votes - 1,
    ]


def tied_rows(model: Model, codes: NDArray[np.uint16], each: int, rng: np.random.Generator) -> NDArray[np.uint16]:
    """Up to `each` rows for every kind of tie that a search with the model finds."""
    ensemble = model.ensemble
    count = int(np.clip(_SEARCHED_TICKS // (ensemble.votes * ensemble.length), 16, 4096))
    rows = blended_rows(ensemble, codes, count, rng)
    answers = model.answer(rows)
    if isinstance(ensemble.voter, Vote):
        corners = _corners(ensemble.voter, answers)
    else:
        corners = [(np.diff(np.sort(answers["score"].reshape(count, -1)), axis=1) == 0).any(axis=1)]
    return rows[sorted({int(row) for corner in corners for row in np.flatnonzero(corner)[:each]})]
