"""Which of the training rows set the weights, and which of those each member sees."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from bitquorum.data import Rows
from bitquorum.spec.resolved import ResolvedDesign
from bitquorum.spec.schema import Schema
from bitquorum.spec.settings import EnsembleSettings
from bitquorum.train.dataset.splitting import set_aside


@dataclass(frozen=True)
class Split:
    """The training rows, cut into those that set the weights and those that are set aside."""

    fitting: Rows
    validation: Rows
    fitted: NDArray[np.intp]
    """Which of the training rows `fitting` holds."""


def split(design: ResolvedDesign, schema: Schema, rows: Rows) -> Split:
    """Set the validation rows aside at random: whole groups, and a fair share of each class."""
    order = np.random.default_rng([design.seed, 1]).permutation(len(rows))
    classes = rows.targets if schema.labels else None
    aside = set_aside(order, design.train.validation, rows.groups, classes)
    if not aside.any():  # The groups are too few, of which the data set's notes have warned.
        aside = set_aside(order, design.train.validation, np.arange(len(rows)), classes)
    if not aside.any():  # Every class has one row, and calibration needs a row.
        aside[order[0]] = True
    fitted = order[~aside[order]]
    return Split(rows.take(fitted), rows.take(order[aside[order]]), fitted)


def bootstrap(settings: EnsembleSettings, rows: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Draw the rows that each member learns from, with shape (members, rows drawn)."""
    if not settings.bootstrap:
        return np.broadcast_to(np.arange(rows), (settings.members, rows))
    size = ceil(settings.bootstrap * rows)
    return np.array([rng.choice(rows, size, replace=settings.replace) for _ in range(settings.members)])
