"""The one way from a design and its training rows to a trained ensemble."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum import progress
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.schema import Schema
from bitquorum.circuit.trained import Trained
from bitquorum.data.encoding import Rows
from bitquorum.data.labelled import Labelled
from bitquorum.fpga.pacing import paced
from bitquorum.record import digest
from bitquorum.settings import design_file
from bitquorum.settings.applicability import is_taught
from bitquorum.settings.design import Design
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train import folds, plan, shapes
from bitquorum.train.front_end import front_end_for, member_codes
from bitquorum.train.kind import Changes, Learned, Lesson
from bitquorum.train.kinds import KINDS
from bitquorum.train.split import Split, draw_rows, split
from bitquorum.train.tasks.task import Uncalibrated
from bitquorum.train.tasks.trainers import TASKS, ensemble_of
from bitquorum.train.teaching.lessons import Course
from bitquorum.train.teaching.teacher import OwnTargets

Learner = Callable[[Design, Schema, Split], Learned]
"""A way to find the weights. It may use the split's fitting rows only."""


@dataclass(frozen=True)
class Fitted:
    """The result of `fit`."""

    trained: Trained
    validation: Labelled
    notes: tuple[str, ...]
    """These say what was chosen out of the ordinary, and where a setting could not be honoured."""


def lesson_from(
    design: ResolvedDesign, schema: Schema, rows: Rows, member_targets: NDArray[Any] | None = None
) -> Lesson:
    """Say what members should learn from these rows. The members share out any sets of `member_targets` in turn."""
    task = TASKS[schema.task]
    objective = task.objective(
        design, schema, rows.targets if member_targets is None else np.concatenate(member_targets)
    )
    if member_targets is not None:
        by_teacher = objective.wanted.reshape(len(member_targets), len(rows), -1)
        objective = replace(objective, wanted=by_teacher[np.arange(design.ensemble.members) % len(member_targets)])
    codes = member_codes(design, schema, rows.words)
    if KINDS[design.neuron].learns_from_strays:
        objective = replace(objective, strays=task.strays(design, codes[~rows.is_made]))
    return Lesson(schema, codes, objective, draw_rows(design, task.row_weights(design, schema, rows)), rows.is_made)


def learn_from(course: Course, design: Design, schema: Schema, rows: Split, fold: int | None = None) -> Learned:
    """Choose what is open of the network, and learn the course's material from random weights."""
    material = course.material(design, schema, rows, fold)
    design = design_file.changed(design, material.settings)
    chosen, loss = shapes.choose_network(design, schema, material.rows, material.gain_factor)
    coded = shapes.with_bits_of(chosen, schema)
    resolved = plan.resolve(design_file.changed(design, chosen), coded, material.count)
    taught = material.rows if schema.takes_words else material.rows.recoded(coded)
    lesson = lesson_from(resolved, coded, taught, material.member_targets)
    settled = {"network.hidden": resolved.network.hidden, "train.input_noise": resolved.train.input_noise}
    weights = KINDS[resolved.neuron].learn(resolved, lesson, "Training")
    return Learned(weights, lesson.objective, chosen | material.settings | settled, loss)


def from_targets(design: Design, schema: Schema, rows: Split) -> Learned:
    """Learn the fitting rows' own targets, and those that a teacher gives to rows near them if the kind needs one."""
    return learn_from(OwnTargets(), design, schema, rows)


def learning_key(design: Design, schema: Schema, rows: int) -> str:
    """Hash the settings that the weights depend on, and which of them are open."""
    used: tuple[str, ...] = (
        "seed",
        "data.",
        "network.",
        "train.",
        "ensemble.members",
        "ensemble.bootstrap",
        "ensemble.replace",
        "fpga.part",
    )
    if KINDS[design.neuron].learns_its_streams:
        used += ("stream.length", "stream.source", "ensemble.passes")
    if is_taught(design, schema.task):
        used += ("ensemble.combine",)
    usual, given = design_file.values(plan.resolve(design, schema, rows)), design_file.given(design)
    return digest({key: (value, key in given) for key, value in usual.items() if key.startswith(used)})


@dataclass
class SharedWeights:
    """A learner for many designs on one table. Those that differ only in their streams or voter are trained once."""

    known: dict[str, Learned] = field(default_factory=dict)

    def __call__(self, design: Design, schema: Schema, rows: Split, learn: Learner = from_targets) -> Learned:
        key = learning_key(design, schema, len(rows))
        if key not in self.known:
            self.known[key] = learn(design, schema, rows)
        return self.known[key]


def _notes(asked: Design, resolved: ResolvedDesign, chosen: Changes) -> list[str]:
    notes = plan.notes(asked, resolved)
    if "ensemble.members" in chosen:
        notes.append(
            f"There are {resolved.ensemble.members} members, since {asked.ensemble.members} of this network would "
            f"pass {shapes.most_luts(asked):,} LUTs (ensemble.members)"
        )
    if asked.stream.source is None and resolved.stream.source == "sobol":
        notes.append("The sources are Sobol, since LFSRs were too noisy for this network (stream.source)")
    return notes


def assembled(
    design: Design, schema: Schema, learned: Learned, rows: Rows, count: int
) -> tuple[ResolvedDesign, Ensemble]:
    """Give what was learned from `rows` its sources, a front end and a voter, for a table of `count` training rows.

    The schema and the rows must have any input bits that were chosen.
    """
    chosen = design_file.changed(design, learned.chosen)
    usual = plan.resolve(chosen, schema, count)

    def resolve(changes: Changes) -> ResolvedDesign:
        return plan.resolve(design_file.changed(usual, changes), schema, count) if changes else usual

    resolved, members = KINDS[design.neuron].members(chosen, schema, learned, rows, resolve)
    return resolved, ensemble_of(resolved, members).replaced(front_end=front_end_for(resolved, schema))


def fit(
    design: Design,
    schema: Schema,
    rows: Rows,
    learn: Learner = from_targets,
    calibrating: Callable[[Split], Rows] = attrgetter("validation"),
) -> Fitted:
    """Choose the open settings, learn the weights, add sources and a voter, and calibrate them.

    `calibrating` gives the rows to calibrate on. The result's own table says how to encode rows for it, since the
    number of input bits may have been chosen too.
    """
    parts = split(plan.resolve(design, schema, len(rows)), schema, rows)
    learned = learn(design, schema, parts)
    schema = shapes.with_bits_of(learned.chosen, schema)
    parts = replace(parts, fitting=parts.fitting.recoded(schema), validation=parts.validation.recoded(schema))
    resolved, ensemble = assembled(design, schema, learned, parts.fitting, len(parts))

    def unseen(rows: Rows) -> NDArray[np.float64]:
        scores, _ = folds.unseen_scores(resolved, schema, rows, "Cross-validating the threshold")
        return np.asarray(scores.mean(axis=1))

    fitted = Uncalibrated(ensemble, learned.weights.units, unseen)
    for_calibration = replace(parts, validation=calibrating(parts).recoded(schema))
    with progress.task("Calibrating"):
        calibrated = TASKS[schema.task].calibrate(resolved, schema, fitted, for_calibration)
    trained = Trained.named(resolved, schema, paced(calibrated.ensemble, resolved.fpga), calibrated.task)
    return Fitted(trained, parts.validation, (*_notes(design, resolved, learned.chosen), *calibrated.notes))
