"""Cross-validation in one short training run, in which two members leave out each fold."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.member import Member
from bitquorum.circuit.schema import Schema
from bitquorum.circuit.task import Units
from bitquorum.circuit.words import Codes
from bitquorum.data.encoding import Rows
from bitquorum.data.splits.folds import FOLDS, folds_of
from bitquorum.model.kinds import model_of
from bitquorum.model.member import Runs
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train.front_end import member_codes
from bitquorum.train.kind import Lesson
from bitquorum.train.kinds import KINDS
from bitquorum.train.split import draw_rows
from bitquorum.train.tasks.trainers import TASKS

_MEMBERS_PER_FOLD = 2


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
