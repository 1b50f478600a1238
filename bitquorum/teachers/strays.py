"""Made-up rows in the holes of the data and beyond its ends, on which members are taught to disagree.

Members that learn from the same rows cross a hole in much the same way. Left alone, they would agree there, and a
regression's band would be narrow where nothing is known.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.words import Codes

_ROWS, _PER_BATCH = 2000, 2
_NEAREST = 0.04
"""No stray row is nearer to a real one than this share of an input's codes."""
_REACH = 3
"""The outermost members are pushed this many times their error on real rows away from the mean."""


@dataclass(frozen=True)
class Strays:
    """Input densities that are far from every real row. They take the last places of each batch."""

    densities: NDArray[np.float32]

    @classmethod
    def around(cls, codes: Codes, bits: int, rng: np.random.Generator) -> Self | None:
        """Move one input of real rows at random, and keep those that land far from all. There may be no such place."""
        from sklearn.neighbors import NearestNeighbors

        real = rng.permutation(np.unique(codes, axis=0))[: 5 * _ROWS] * np.float32(2.0**-bits)
        movable = np.flatnonzero([len(np.unique(column)) > 2 for column in real.T])
        if not len(movable):
            return None
        moved = real[rng.integers(len(real), size=_ROWS)]
        moved[np.arange(_ROWS), rng.choice(movable, _ROWS)] = rng.random(_ROWS)
        neighbours = NearestNeighbors(n_neighbors=2).fit(real)
        usual_distance = np.quantile(neighbours.kneighbors(real[:_ROWS])[0][:, 1], 0.9)
        is_far = neighbours.kneighbors(moved)[0][:, 0] > max(_NEAREST, 2 * usual_distance)
        return cls(moved[is_far]) if is_far.mean() > 0.02 else None

    def put_into(self, inputs: NDArray[np.float32], rng: np.random.Generator) -> None:
        """Overwrite the end of a batch of shape (members, rows, inputs), alike for all members."""
        inputs[:, -_PER_BATCH:] = self.densities[rng.integers(len(self.densities), size=_PER_BATCH)]

    def push_apart(self, scores: NDArray[np.float32], errors: NDArray[np.float32]) -> None:
        """Overwrite the errors of a batch's stray rows, so that the members fan out around their own mean."""
        reach = _REACH * np.sqrt(np.square(errors[:, :-_PER_BATCH]).mean(axis=(0, 1)))
        places = reach * np.linspace(-1, 1, len(scores), dtype=np.float32)[:, None, None]
        stray = scores[:, -_PER_BATCH:]
        errors[:, -_PER_BATCH:] = (stray - stray.mean(axis=0) - places).clip(-reach, reach)
