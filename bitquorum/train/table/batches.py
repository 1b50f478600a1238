"""The noisy rows that table neurons are trained on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.train.table.multilinear import Floats, Indices

_SPREAD_ROWS = 20_000
_EVEN_SHARE = 0.25
_STRATUM_NOISE = 2.5
"""How much stronger the noise along a stratum's own variation is than the noise on single inputs."""


class Strata:
    """Rows that are sampled from `draws`, class by class. `strata` has the class of each row."""

    def __init__(self, strata: Indices, draws: Indices, rng: np.random.Generator) -> None:
        drawn, self._rng = strata.astype(np.uint8)[draws], rng
        self._draws, self._sizes = draws[np.argsort(drawn, kind="stable")], np.bincount(drawn)
        self._starts = self._sizes.cumsum() - self._sizes

    def sample(self, size: int) -> tuple[Indices, Floats]:
        """Return the numbers of some rows, with enough of every class, and the weights that make up for that."""
        shares, present = self._sizes / self._sizes.sum(), self._sizes > 0
        chances = (1 - _EVEN_SHARE) * shares + _EVEN_SHARE * present / present.sum()
        strata = self._rng.choice(len(chances), size, p=chances)
        return self.one_of(strata), (shares[strata] / chances[strata]).astype(np.float32)

    def one_of(self, strata: Indices) -> Indices:
        """Pick a row from each of these classes."""
        return np.asarray(self._draws[self._starts[strata] + self._rng.integers(self._sizes[strata])])

    def each(self) -> list[Indices]:
        """Return the draws of each class."""
        return np.split(self._draws, self._starts[1:])


class Batches:
    """Rows that are sampled from `draws`, with two kinds of noise. Each row's class is its stratum.

    One kind moves each input alone. The other moves a row by a random multiple of the way in which another row of its
    stratum differs from their mean. That has the stratum's own covariance, so the moved rows look like real ones.
    """

    def __init__(
        self, positions: NDArray[Any], strata: Indices, draws: Indices, noise: float, rng: np.random.Generator
    ) -> None:
        self._positions, self._strata, self._noise, self._rng = positions, strata, noise, rng
        self._by_stratum = Strata(strata, draws, rng)
        each = self._by_stratum.each()
        self._draws = np.concatenate(each)
        self._means = np.array([positions[rows].sum(axis=0) / max(1, len(rows)) for rows in each], np.float32)
        self._spreads = positions[rng.permutation(draws)[:_SPREAD_ROWS]].std(axis=0).astype(np.float32)

    def sample(self, size: int) -> tuple[Floats, Indices]:
        """Return noisy positions with shape (rows, inputs), and the numbers of their rows."""
        rows = self._rng.choice(self._draws, size)
        return self._noisy(rows), rows

    def stratified(self, size: int) -> tuple[Floats, Indices, Floats]:
        """Sample as `sample` does, but with enough rows of every stratum. Their weights make up for that."""
        rows, weights = self._by_stratum.sample(size)
        return self._noisy(rows), rows, weights

    def _noisy(self, rows: Indices) -> Floats:
        strata, size = self._strata[rows], len(rows)
        others = self._by_stratum.one_of(strata)
        together = (self._positions[others] - self._means[strata]) * self._rng.standard_normal((size, 1), np.float32)
        alone = self._spreads * self._rng.standard_normal(together.shape, np.float32)
        return np.asarray(self._positions[rows] + self._noise * (alone + _STRATUM_NOISE * together), np.float32)
