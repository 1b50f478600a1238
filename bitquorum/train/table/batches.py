"""Batches of training rows with noise added."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.train.table.multilinear import Floats, Indices

_SPREAD_ROWS = 20_000
_CLASS_NOISE = 2.5
"""How much stronger the noise along a class's own variation is than the noise on single inputs."""


class Batches:
    """Rows that are sampled from `draws`, with two kinds of noise.

    One kind moves each input alone. The other moves a row by a random multiple of the way in which another row of its
    class differs from the class's mean. That has the class's own covariance, so it makes rows that could have been.
    """

    def __init__(
        self, codes: NDArray[np.uint16], targets: Indices, draws: Indices, noise: float, rng: np.random.Generator
    ) -> None:
        self._codes, self._targets, self._noise, self._rng = codes, targets, noise, rng
        self._draws = draws[np.argsort(targets[draws], kind="stable")]
        self._sizes = np.bincount(targets[draws])
        self._starts = self._sizes.cumsum() - self._sizes
        self._means = np.array(
            [codes[rows].sum(axis=0) / max(1, len(rows)) for rows in np.split(self._draws, self._starts[1:])],
            np.float32,
        )
        self._spreads = codes[rng.permutation(draws)[:_SPREAD_ROWS]].std(axis=0).astype(np.float32)

    def sample(self, size: int) -> tuple[Floats, Indices]:
        """Return noisy codes with shape (rows, inputs), and their classes."""
        rows = self._rng.choice(self._draws, size)
        targets = self._targets[rows]
        others = self._draws[self._starts[targets] + self._rng.integers(self._sizes[targets])]
        along_class = (self._codes[others] - self._means[targets]) * self._rng.standard_normal((size, 1), np.float32)
        alone = self._spreads * self._rng.standard_normal(along_class.shape, np.float32)
        return np.asarray(self._codes[rows] + self._noise * (alone + _CLASS_NOISE * along_class), np.float32), targets
