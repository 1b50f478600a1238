"""Rows that reach the corners which a user's data may miss."""

import numpy as np

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.words import Words
from bitquorum.model.ensemble import Model
from bitquorum.model.kinds import model_of
from bitquorum.model.member import Runs

_SEARCHED_TICKS = 4_000_000
"""The member ticks that the search for ties may spend."""


def extreme_rows(ensemble: Ensemble) -> Words:
    """Return rows with all inputs at the bottom, all at the top, and each half at one end."""
    top, odd = (1 << ensemble.bits) - 1, np.arange(ensemble.inputs) % 2
    return (top * np.array([np.zeros_like(odd), np.ones_like(odd), odd, 1 - odd])).astype(np.uint16)


def blended_rows(ensemble: Ensemble, words: Words, count: int, rng: np.random.Generator) -> Words:
    """Draw rows between two of `words`, where classes meet. A quarter of them are wholly random."""
    random = rng.integers(1 << ensemble.bits, size=(count, ensemble.inputs))
    ends = words if len(words) else random
    a, b = ends[rng.integers(len(ends), size=(2, count))]
    blends = np.round(a + rng.uniform(0.3, 0.7, (count, 1)) * (b.astype(np.int64) - a))
    return np.where(np.arange(count)[:, None] % 4 == 3, random, blends).astype(np.uint16)


def tied_rows(model: Model, words: Words, each: int, rng: np.random.Generator) -> Words:
    """Return up to `each` rows for every kind of tie that a search with the model finds."""
    ensemble = model.ensemble
    count = int(np.clip(_SEARCHED_TICKS // (ensemble.votes * ensemble.length), 16, 4096))
    rows = blended_rows(ensemble, words, count, rng)
    corners = model.voter.ties(model.answer(rows))
    return rows[sorted({int(row) for corner in corners for row in np.flatnonzero(corner)[:each]})]


def covering_rows(ensemble: Ensemble, words: Words, count: int, rng: np.random.Generator) -> Words:
    """Search `count` rows for a few that cover the circuit's constants, such as the rare entries of a lookup table."""
    runs = Runs.of(ensemble.members, 1, ensemble.length)
    rows = blended_rows(ensemble, words, count, rng)
    return rows[model_of(ensemble.members).covering_rows(rows, runs)]
