"""The one way from a design and its training rows to a trained ensemble."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from bitquorum import progress
from bitquorum.data import Rows
from bitquorum.spec import design_file
from bitquorum.spec.clocks import least_lag
from bitquorum.spec.digest import digest
from bitquorum.spec.ensemble import Ensemble
from bitquorum.spec.resolved import ResolvedDesign
from bitquorum.spec.schema import Schema
from bitquorum.spec.settings import Design
from bitquorum.spec.trained import Trained
from bitquorum.train import plan
from bitquorum.train.kind import Weights
from bitquorum.train.kinds import KINDS
from bitquorum.train.objective import Units
from bitquorum.train.seeds import choose_seeds
from bitquorum.train.split import Split, split
from bitquorum.train.tasks import TASKS


@dataclass(frozen=True)
class Learned:
    """The members' weights, and what their scores stand for."""

    weights: Weights
    units: Units


Learner = Callable[[ResolvedDesign, Schema, Split], Learned]
"""A way to find the weights. It may use the split's fitting rows only."""


@dataclass(frozen=True)
class Fitted:
    """The result of `fit`."""

    trained: Trained
    validation: Rows
    notes: tuple[str, ...]
    """These say where a setting could not be honoured."""


def from_targets(design: ResolvedDesign, schema: Schema, rows: Split) -> Learned:
    """Learn the rows' own targets, starting from random weights."""
    objective = TASKS[schema.task].objective(design, schema, rows.fitting.targets)
    return Learned(KINDS[design.network.neuron].learn(design, rows.fitting.codes, objective), objective.units)


def learning_key(design: Design) -> str:
    """Hash the settings that the weights depend on."""
    used = ("seed", "data.", "network.", "train.", "ensemble.members", "ensemble.bootstrap", "ensemble.replace")
    return digest({key: value for key, value in design_file.values(design).items() if key.startswith(used)})


@dataclass
class SharedWeights:
    """A learner for many designs on one table. Those that differ only in their streams or voter are trained once."""

    known: dict[str, Learned] = field(default_factory=dict)

    def __call__(self, design: ResolvedDesign, schema: Schema, rows: Split) -> Learned:
        key = learning_key(design)
        if key not in self.known:
            self.known[key] = from_targets(design, schema, rows)
        return self.known[key]


def fit(design: Design, schema: Schema, rows: Rows, learn: Learner = from_targets) -> Fitted:
    """Choose the open settings, learn the weights, add sources and a voter, and calibrate them."""
    resolved, task = plan.resolve(design, schema, len(rows)), TASKS[schema.task]
    parts, stream = split(resolved, schema, rows), resolved.stream
    learned = learn(resolved, schema, parts)

    rng = np.random.default_rng([design.seed, 3])
    members = learned.weights.members(resolved, rng)
    ensemble = Ensemble(
        members=members, passes=design.ensemble.passes, length=stream.length, voter=task.voter(resolved)
    )
    with progress.task("Choosing seeds and calibrating"):
        soonest = least_lag(ensemble) + 1 if stream.early_stop else stream.length
        ensemble = choose_seeds(ensemble, parts.validation.codes, stream.seeds, soonest, rng)
        calibrated = task.calibrate(resolved, schema, ensemble, learned.units, parts)
    trained = Trained.named(resolved, schema, calibrated.ensemble, calibrated.task)
    return Fitted(trained, parts.validation, (*plan.notes(design, resolved), *calibrated.notes))
