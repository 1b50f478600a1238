"""Batches of training rows with noise added."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.train.table.multilinear import Floats, Indices

_SPREAD_ROWS = 20_000
_STRATUM_NOISE = 2.5
"""How much stronger the noise along a stratum's own variation is than the noise on single inputs."""


class Batches:
    """Rows that are sampled from `draws`, with two kinds of noise. `strata` are as `Loss.strata` gives them.

    One kind moves each input alone. The other moves a row by a random multiple of the way in which another row of its
    stratum differs from their mean. That has the stratum's own covariance, so the moved rows look like real ones.
    """

    def __init__(
        self, codes: NDArray[np.uint16], strata: Indices, draws: Indices, noise: float, rng: np.random.Generator
    ) -> None:
        self._codes, self._strata, self._noise, self._rng = codes, strata, noise, rng
        self._draws = draws[np.argsort(strata[draws], kind="stable")]
        self._sizes = np.bincount(strata[draws])
        self._starts = self._sizes.cumsum() - self._sizes
        self._means = np.array(
            [codes[rows].sum(axis=0) / max(1, len(rows)) for rows in np.split(self._draws, self._starts[1:])],
            np.float32,
        )
        self._spreads = codes[rng.permutation(draws)[:_SPREAD_ROWS]].std(axis=0).astype(np.float32)

    def sample(self, size: int) -> tuple[Floats, Indices]:
        """Return noisy codes with shape (rows, inputs), and the numbers of their rows."""
        rows = self._rng.choice(self._draws, size)
        strata = self._strata[rows]
        others = self._draws[self._starts[strata] + self._rng.integers(self._sizes[strata])]
        together = (self._codes[others] - self._means[strata]) * self._rng.standard_normal((size, 1), np.float32)
        alone = self._spreads * self._rng.standard_normal(together.shape, np.float32)
        return np.asarray(self._codes[rows] + self._noise * (alone + _STRATUM_NOISE * together), np.float32), rows
