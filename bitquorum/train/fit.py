"""The one way from a design and its training rows to a trained ensemble."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from bitquorum import progress
from bitquorum.data import Rows
from bitquorum.spec import design_file
from bitquorum.spec.digest import digest
from bitquorum.spec.resolved import ResolvedDesign
from bitquorum.spec.schema import Schema
from bitquorum.spec.settings import Design
from bitquorum.spec.trained import Trained
from bitquorum.train import plan, search
from bitquorum.train.kind import Changes, Learned, Lesson
from bitquorum.train.kinds import KINDS
from bitquorum.train.split import Split, draw_rows, split
from bitquorum.train.streams import choose_streams
from bitquorum.train.tasks import TASKS

Learner = Callable[[Design, Schema, Split], Learned]
"""A way to find the weights. It may use the split's fitting rows only."""


@dataclass(frozen=True)
class Fitted:
    """The result of `fit`."""

    trained: Trained
    validation: Rows
    notes: tuple[str, ...]
    """These say what was chosen out of the ordinary, and where a setting could not be honoured."""


def from_targets(design: Design, schema: Schema, rows: Split) -> Learned:
    """Choose the network, and learn the rows' own targets from random weights."""
    task = TASKS[schema.task]
    chosen, loss = search.choose_network(design, schema, rows.fitting)
    schema = search.with_bits_of(chosen, schema)
    resolved, fitting = (
        plan.resolve(design_file.changed(design, chosen), schema, len(rows)),
        rows.fitting.recoded(schema),
    )
    objective = task.objective(resolved, schema, fitting.targets)
    objective = replace(objective, strays=task.strays(resolved, fitting.codes))
    lesson = Lesson(fitting.codes, objective, draw_rows(resolved, task.row_weights(resolved, schema, fitting)))
    weights = KINDS[resolved.network.neuron].learn(resolved, lesson, "Training")
    return Learned(weights, objective, chosen, loss)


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
    )
    if KINDS[design.network.neuron].learns_its_streams:
        used += ("stream.length", "stream.source", "ensemble.passes")
    usual, given = design_file.values(plan.resolve(design, schema, rows)), design_file.given(design)
    return digest({key: (value, key in given) for key, value in usual.items() if key.startswith(used)})


@dataclass
class SharedWeights:
    """A learner for many designs on one table. Those that differ only in their streams or voter are trained once."""

    known: dict[str, Learned] = field(default_factory=dict)

    def __call__(self, design: Design, schema: Schema, rows: Split) -> Learned:
        key = learning_key(design, schema, len(rows))
        if key not in self.known:
            self.known[key] = from_targets(design, schema, rows)
        return self.known[key]


def _notes(asked: Design, resolved: ResolvedDesign, chosen: Changes) -> list[str]:
    notes = plan.notes(asked, resolved)
    if "ensemble.members" in chosen:
        notes.append(
            f"There are {resolved.ensemble.members} members, since {asked.ensemble.members} of this network would "
            f"pass {search.MOST_LUTS:,} LUTs (ensemble.members)"
        )
    if asked.stream.source is None and resolved.stream.source == "sobol":
        notes.append("The sources are Sobol, since LFSRs were too noisy for this network (stream.source)")
    return notes


def fit(design: Design, schema: Schema, rows: Rows, learn: Learner = from_targets) -> Fitted:
    """Choose the open settings, learn the weights, add sources and a voter, and calibrate them.

    The result's own table says how to encode rows for it, since the number of input bits may have been chosen too.
    """
    parts = split(plan.resolve(design, schema, len(rows)), schema, rows)
    learned = learn(design, schema, parts)
    schema = search.with_bits_of(learned.chosen, schema)
    parts = replace(parts, fitting=parts.fitting.recoded(schema), validation=parts.validation.recoded(schema))
    with progress.task("Choosing streams and seeds"):
        resolved, ensemble = choose_streams(design_file.changed(design, learned.chosen), schema, learned, parts)
    with progress.task("Calibrating"):
        calibrated = TASKS[schema.task].calibrate(resolved, schema, ensemble, learned.weights.units, parts)
    trained = Trained.named(resolved, schema, calibrated.ensemble, calibrated.task)
    return Fitted(trained, parts.validation, (*_notes(design, resolved, learned.chosen), *calibrated.notes))
