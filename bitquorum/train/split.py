"""Which of the training rows set the weights, and which of those each member sees."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from bitquorum.data import Rows
from bitquorum.spec.resolved import ResolvedDesign
from bitquorum.spec.schema import Schema
from bitquorum.spec.settings import EnsembleSettings


@dataclass(frozen=True)
class Split:
    """The training rows, cut into those that set the weights and those that are set aside."""

    fitting: Rows
    validation: Rows
    fitted: NDArray[np.intp]
    """Which of the training rows `fitting` holds."""


def split(design: ResolvedDesign, schema: Schema, rows: Rows) -> Split:
    """Set the validation rows aside at random. Each class keeps a row to learn from."""
    order = np.random.default_rng([design.seed, 1]).permutation(len(rows))
    if schema.labels:
        last_of_each_class = len(rows) - 1 - np.unique(rows.targets[order[::-1]], return_index=True)[1]
        order = np.concatenate([np.delete(order, last_of_each_class), order[np.sort(last_of_each_class)]])
    count = max(1, round(design.train.validation * len(rows)))
    return Split(rows.take(order[count:]), rows.take(order[:count]), order[count:])


def bootstrap(settings: EnsembleSettings, rows: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Draw the rows that each member learns from, with shape (members, rows drawn)."""
    if not settings.bootstrap:
        return np.broadcast_to(np.arange(rows), (settings.members, rows))
    size = ceil(settings.bootstrap * rows)
    return np.array([rng.choice(rows, size, replace=settings.replace) for _ in range(settings.members)])
