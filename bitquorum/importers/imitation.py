"""Distillation trains an ensemble, the student, on the answers of its teachers."""

from dataclasses import replace

import numpy as np

from bitquorum import progress
from bitquorum.circuit.schema import Schema
from bitquorum.data.encoding import encode_table
from bitquorum.data.files.formats import table_from_arrays
from bitquorum.data.numbers import markers
from bitquorum.importers.matching import MatchedModels
from bitquorum.settings import design_file
from bitquorum.settings.design import Design
from bitquorum.train import plan
from bitquorum.train.fit import from_rows
from bitquorum.train.kind import Learned
from bitquorum.train.split import Split
from bitquorum.train.teaching.lessons import with_made_rows
from bitquorum.train.teaching.near_rows import near_rows

_LEAST_ROWS = 2000
"""Training takes at least the steps that this many rows would get, since the made rows add to the user's few."""
_MOST_MADE_WEIGHT = 10_000
"""The rows that are made count, together, as this many of the user's at most."""
_GAIN_FACTOR = 3
"""The search asks a larger network for this many times the usual gain, since it only comes closer to a teacher."""


def imitate(matched: MatchedModels, design: Design, schema: Schema, rows: Split) -> Learned:
    """Learn the teachers' answers to the fitting rows, and to rows made near them. Each member has one teacher."""
    frame = matched.dataset.frames[0].iloc[rows.fitted]
    with progress.task("Asking the model"):
        near, parents = near_rows(frame, np.random.default_rng([design.seed, 9]), markers(schema.missing))
        given, made_up = matched.answers(frame), matched.answers(near)
    each, together = np.concatenate([given.each, made_up.each], 1), np.concatenate([given.together, made_up.together])
    is_answered = np.concatenate([given.is_answered, made_up.is_answered])
    made = encode_table(table_from_arrays(near.rename(columns=matched.teachers.names)), schema)
    joined = with_made_rows(rows.fitting, made, parents, min(1, _MOST_MADE_WEIGHT / len(parents)))
    taught = replace(joined, targets=together).take(is_answered)
    steps = {"train.steps": plan.resolve(design, schema, max(_LEAST_ROWS, len(rows))).train.steps}
    member_targets = each[:, is_answered] if len(each) > 1 else None
    learned = from_rows(design_file.changed(design, steps), schema, taught, len(taught), member_targets, _GAIN_FACTOR)
    resolved = plan.resolve(design_file.changed(design, learned.chosen), schema, len(taught))
    settled = {"network.hidden": resolved.network.hidden, "train.input_noise": resolved.train.input_noise}
    return replace(learned, chosen=learned.chosen | steps | settled)
