"""The folds in which the fitting rows are cross-validated."""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.circuit.schema import Schema
from bitquorum.data.encoding import Rows

FOLDS = 3
MOST_ROWS = 100_000
"""More rows than this are not worth cross-validating on."""
_ENOUGH_JUDGED, _MOST_JUDGED = 2400, 10_000
_MOST_COPIES = 0.3


def folds_of(rows: Rows, by_class: bool, seed: int) -> NDArray[np.intp]:
    """Deal whole groups out to the folds, class by class. If the groups are too few for that, deal single rows.

    scikit-learn's `StratifiedGroupKFold` places one group at a time, which takes seconds for `MOST_ROWS` of them, and
    it refuses a table whose classes all have fewer rows than there are folds. Its other splitters ignore either the
    groups or the classes.
    """
    groups = np.unique(rows.groups, return_inverse=True)[1]
    if groups.max() + 1 < FOLDS:
        groups = np.arange(len(rows))
    class_sizes = np.bincount(rows.targets)[rows.targets] if by_class else np.zeros(len(rows))
    rarest = pd.Series(class_sizes).groupby(groups).min().to_numpy()
    order = np.lexsort((np.random.default_rng([seed, 4]).permutation(len(rarest)), rarest))
    return np.argsort(order)[groups] % FOLDS


def _are_copies(rows: Rows) -> NDArray[np.bool_]:
    """Mark the rows whose group is several copies of one row."""
    is_shared = np.bincount(rows.groups - rows.groups.min())[rows.groups - rows.groups.min()] > 1
    hashes = pd.util.hash_pandas_object(pd.DataFrame(rows.values[is_shared]), index=False)
    is_shared[is_shared] = hashes.groupby(rows.groups[is_shared]).transform("nunique") == 1
    return np.asarray(is_shared)


@dataclass(frozen=True, eq=False)
class Folds:
    """The fold of each fitting row. A fold is judged on its own rows, and learns from all the others.

    Where a table holds copies, new rows are likely to repeat known ones as often. So a fold is also judged on a like
    share of copies that it has learned, which is all that shows what remembering them is worth.
    """

    numbers: NDArray[np.intp]
    is_copy: NDArray[np.bool_]

    @classmethod
    def of(cls, schema: Schema, rows: Rows, seed: int) -> Self:
        """Deal some rows out."""
        return cls(folds_of(rows, schema.task == "classify", seed), _are_copies(rows))

    @property
    def used(self) -> range:
        """The folds that are worth training. The first alone judges enough rows of a large table."""
        return range(min(FOLDS, ceil(_ENOUGH_JUDGED * FOLDS / len(self.numbers))))

    def seen(self, fold: int | None) -> NDArray[np.intp]:
        """Return the numbers of the rows that a fold learns from. With no fold, they are all the rows."""
        if fold is None:
            return np.arange(len(self.numbers))
        return np.flatnonzero(self.numbers != fold)[:MOST_ROWS]

    def _own(self, fold: int) -> NDArray[np.intp]:
        return np.flatnonzero(self.numbers == fold)[:_MOST_JUDGED]

    def judged(self, fold: int) -> NDArray[np.intp]:
        """Return the numbers of the rows that a fold is judged on: its own, and then any copies."""
        own, seen, share = self._own(fold), self.seen(fold), min(_MOST_COPIES, float(self.is_copy.mean()))
        return np.append(own, seen[self.is_copy[seen]][: int(len(own) * share / (1 - share))])

    def all_judged(self) -> NDArray[np.intp]:
        """Return the rows that the folds in use are judged on, fold by fold."""
        return np.concatenate([self.judged(fold) for fold in self.used])

    def are_new(self) -> NDArray[np.bool_]:
        """Mark those of `all_judged` that their fold has not seen."""
        return np.concatenate([self.numbers[self.judged(fold)] == fold for fold in self.used])
