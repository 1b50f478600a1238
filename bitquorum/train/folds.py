"""The folds of the fitting rows, and a quick way to cross-validate in which two members leave out each fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.circuit.member import Member
from bitquorum.circuit.schema import Schema
from bitquorum.circuit.task import Units
from bitquorum.circuit.words import Codes
from bitquorum.data.encoding import Rows
from bitquorum.model.kinds import model_of
from bitquorum.model.member import Runs
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train.front_end import member_codes
from bitquorum.train.kind import Lesson
from bitquorum.train.kinds import KINDS
from bitquorum.train.split import FOLDS, draw_rows
from bitquorum.train.tasks.trainers import TASKS

MOST_ROWS = 100_000
"""More rows than this are not worth cross-validating on."""

_MEMBERS_PER_FOLD = 2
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


def _rates(design: ResolvedDesign, members: Sequence[Member], codes: Codes) -> NDArray[np.float64]:
    """Return the scores per tick that these members are judged by, with shape (rows, members, outputs).

    Members that learned on their own streams give their real counts. The others have yet to get their streams, which
    are then chosen to come close to exact arithmetic.
    """
    model, passes, length = model_of(members), design.ensemble.passes, design.stream.length
    if not KINDS[design.neuron].learns_its_streams:
        return model.exact_rates(codes)
    scores = model.scores(codes, Runs.of(members, passes, length))
    return np.asarray(scores.reshape(len(codes), passes, len(members), -1).mean(axis=1) / length)


def unseen_scores(
    design: ResolvedDesign, schema: Schema, rows: Rows, title: str
) -> tuple[NDArray[np.float64], tuple[Units, ...]]:
    """Return each row's scores per tick from two members that did not see it, as (rows, 2, outputs), in `Units`."""
    task = TASKS[schema.task]
    objective, weights = task.objective(design, schema, rows.targets), task.row_weights(design, schema, rows)
    folds = folds_of(rows, design.data.task == "classify", design.seed)
    steps = max(design.train.steps // 3, min(design.train.steps, 1000))
    short = design.replaced(
        network=design.network.replaced(tree=False),  # A tree is a lone member, so sums of tables stand in for it.
        ensemble=design.ensemble.replaced(members=FOLDS * _MEMBERS_PER_FOLD),
        train=design.train.replaced(steps=steps),
    )
    is_seen = folds != np.arange(FOLDS).repeat(_MEMBERS_PER_FOLD)[:, None]
    codes = member_codes(design, schema, rows.words)
    lesson = Lesson(schema, codes, objective, draw_rows(short, weights * is_seen), rows.is_made)
    learned = KINDS[design.neuron].learn(short, lesson, title)
    members = learned.members(short, np.random.default_rng(0))
    scores = np.empty((len(rows), _MEMBERS_PER_FOLD, objective.outputs))
    for fold in range(FOLDS):
        pair = members[fold * _MEMBERS_PER_FOLD : (fold + 1) * _MEMBERS_PER_FOLD]
        scores[folds == fold] = _rates(short, pair, codes[folds == fold])
    return scores, learned.units
