"""Rows that reach the corners which a user's data may miss."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.words import Words
from bitquorum.model.ensemble import Model
from bitquorum.model.front_end import codes_of
from bitquorum.model.kinds import model_of
from bitquorum.model.member import Runs

_SEARCHED_TICKS = 4_000_000
"""The member ticks that the search for ties may spend."""


def _ends(ensemble: Ensemble) -> NDArray[np.int64]:
    """Return each input's least word, and then its greatest."""
    return np.transpose([(each.least, each.greatest) for each in ensemble.formats])


def words_in_range(ensemble: Ensemble) -> NDArray[np.int64]:
    """Return each input's least word that is in range, and then its greatest."""
    return np.transpose([port.limits for port in ensemble.front_end.ports]) if ensemble.front_end else _ends(ensemble)


def extreme_rows(ensemble: Ensemble) -> Words:
    """Return rows with all inputs at the bottom, all at the top, and each half at one end."""
    (least, greatest), odd = _ends(ensemble), np.arange(ensemble.inputs) % 2
    return np.array([least, greatest, np.where(odd, greatest, least), np.where(odd, least, greatest)])


def threshold_rows(ensemble: Ensemble) -> Words:
    """Return rows in which each input takes the words on both sides of every constant that it is compared with."""
    (least, greatest), sides = _ends(ensemble), [[0] for _ in range(ensemble.inputs)]
    for number, edges in ensemble.edges().items():
        sides[number] = sorted({edge - side for edge in edges for side in (0, 1)}) or [0]
    count = max(map(len, sides)) if ensemble.edges() else 0
    # Each input starts at another of its words, so that the rows are not all low or all high.
    columns = [np.resize(np.roll(own, number), count) for number, own in enumerate(sides)]
    return np.asarray((least + np.transpose(columns)).clip(least, greatest))


def limit_rows(ensemble: Ensemble, most: int, rng: np.random.Generator) -> Words:
    """Return the two rows that are just in range, and up to `most` in which a single word is just out of it.

    A flag that one word sets would hide a fault in the check of another.
    """
    ends, limits, read = _ends(ensemble), words_in_range(ensemble), ensemble.inputs_read
    checked = [(side, number) for number in read for side in (0, 1) if limits[side, number] != ends[side, number]]
    rows = list(limits) if checked else []
    for side, number in rng.permutation(checked)[:most]:
        rows.append(limits[side].copy())
        rows[-1][number] += 1 if side else -1
    return np.array(rows, np.int64).reshape(-1, ensemble.inputs)


def blended_rows(ensemble: Ensemble, words: Words, count: int, rng: np.random.Generator) -> Words:
    """Draw rows between two of `words`, where classes meet. A quarter of them are wholly random, but in range."""
    low, high = words_in_range(ensemble)
    random = rng.integers(low, high + 1, size=(count, ensemble.inputs))
    ends = words if len(words) else random
    a, b = ends[rng.integers(len(ends), size=(2, count))].astype(np.int64)
    blends = a + np.round(rng.uniform(0.3, 0.7, (count, 1)) * (b - a)).astype(np.int64)
    return np.where(np.arange(count)[:, None] % 4 == 3, random, blends)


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
    return rows[model_of(ensemble.members).covering_rows(codes_of(ensemble.front_end, rows), runs)]
