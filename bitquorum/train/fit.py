"""From a resolved design and its training rows to a trained ensemble.

`learn` finds the weights, and depends on no stream or voter setting. `assemble` does the rest.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from bitquorum import progress
from bitquorum.data import Rows
from bitquorum.model.ensemble import Model
from bitquorum.spec import design_file
from bitquorum.spec.clocks import least_lag
from bitquorum.spec.ensemble import RANGE_FRACTION_BITS, Ensemble, Order, Vote
from bitquorum.spec.schema import Schema
from bitquorum.spec.settings import Design, EnsembleSettings
from bitquorum.spec.trained import Trained
from bitquorum.train import calibrate, objective, wiring
from bitquorum.train.descent import Schedule, descend
from bitquorum.train.freeze import freeze
from bitquorum.train.network import FloatLayer, Floats
from bitquorum.train.objective import Units
from bitquorum.train.seeds import choose_seeds


@dataclass(frozen=True)
class Split:
    """The training rows: those that set the weights, and those set aside."""

    fitting: Rows
    validation: Rows
    fitted: NDArray[np.intp]
    """Which of the training rows `fitting` holds."""


@dataclass(frozen=True)
class Weights:
    layers: list[FloatLayer]
    units: Units | None


def split(design: Design, rows: Rows) -> Split:
    """Set the validation rows aside at random. Each class keeps a row to learn from."""
    assert design.train.validation and rows.targets is not None
    order = np.random.default_rng([design.seed, 1]).permutation(len(rows))
    if design.data.task == "classify":
        spare = np.ones(len(rows), np.bool_)
        spare[len(rows) - 1 - np.unique(rows.targets[order[::-1]], return_index=True)[1]] = False
        order = np.concatenate([order[spare], order[~spare]])
    count = max(1, round(design.train.validation * len(rows)))
    return Split(rows.take(order[count:]), rows.take(order[:count]), order[count:])


def bootstrap(settings: EnsembleSettings, rows: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """The rows that each member learns from: shape (members, rows drawn)."""
    if not settings.bootstrap:
        return np.broadcast_to(np.arange(rows), (settings.members, rows))
    size = ceil(settings.bootstrap * rows)
    return np.array([rng.choice(rows, size, replace=settings.replace) for _ in range(settings.members)])


def learning_settings(design: Design) -> dict[str, object]:
    """The settings that `learn` depends on. Designs that agree on these share their weights."""
    used = ("seed", "data.", "network.", "train.", "ensemble.members", "ensemble.bootstrap", "ensemble.replace")
    return {key: value for key, value in design_file.values(design).items() if key.startswith(used)}


def schedule(design: Design) -> Schedule:
    assert design.train.steps and design.train.input_noise is not None
    # Regression runs longer streams into deeper states, so it meets less noise.
    stream_noise = 0.004 if design.data.task == "regress" else 0.03
    return Schedule(design.train.steps, 0.02, design.train.input_noise, stream_noise, design.network.dropout)


def mean_densities(rows: Rows, schema: Schema) -> Floats:
    return np.asarray(rows.codes.mean(axis=0) / 2**schema.bits, np.float32)


def learn(design: Design, schema: Schema, rows: Rows) -> Weights:
    assert rows.targets is not None
    rng = np.random.default_rng([design.seed, 2])
    layers = wiring.untrained(
        design.network, design.ensemble.members, mean_densities(rows, schema), len(schema.labels) or 1, rng
    )
    lanes, units = layers[-1].lanes, None
    if schema.task == "classify":
        shares = objective.smoothed(np.eye(len(schema.labels), dtype=np.float32)[rows.targets])
        loss = objective.cross_entropy(shares, lanes, design.train.margin or 1)
    else:
        units = Units.of(rows.targets.astype(np.float64), lanes)
        scores = units.scores(rows.targets.astype(np.float64))
        loss, layers[-1].centres[:] = objective.squared_error(scores), scores.mean()
    draws = bootstrap(design.ensemble, len(rows), rng)
    with progress.task("Training", design.train.steps) as advance:
        descend(layers, rows.codes, schema.bits, draws, loss, schedule(design), rng, advance)
    return Weights(layers, units)


def _vote(settings: EnsembleSettings) -> Vote:
    span = settings.review_range
    return Vote(
        majority=settings.combine == "vote",
        weights=(1,) * settings.members,
        review_votes=ceil(settings.review_below * settings.members * settings.passes - 1e-9),
        review_range=None if span is None else round(span * 2**RANGE_FRACTION_BITS),
    )


def assemble(design: Design, schema: Schema, weights: Weights, rows: Split) -> tuple[Trained, list[str]]:
    """Add sources and a voter, and calibrate them. The notes say where a setting could not be honoured."""
    stream, settings, codes, targets = design.stream, design.ensemble, rows.validation.codes, rows.validation.targets
    assert stream.length and targets is not None
    rng = np.random.default_rng([design.seed, 3])
    members = freeze(weights.layers, design, schema.bits, rng)
    voter = Order() if weights.units else _vote(settings)
    ensemble = Ensemble(members=members, passes=settings.passes, length=stream.length, voter=voter)
    band, notes = None, list[str]()
    with progress.task("Choosing seeds and calibrating"):
        soonest = least_lag(ensemble) + 1 if stream.early_stop else stream.length
        ensemble = choose_seeds(ensemble, codes, stream.seeds, soonest, rng)
        if settings.combine == "weighted":
            shares = calibrate.voting_weights(Model(ensemble).answer(codes), targets.astype(np.int64))
            ensemble = ensemble.model_copy(update={"voter": voter.model_copy(update={"weights": shares})})
        if stream.early_stop:
            stop, notes = calibrate.early_stop(ensemble, codes, stream.early_stop)
            ensemble = ensemble.model_copy(update={"early_stop": stop})
        if weights.units:
            model = Model(ensemble)
            answers = model.answer(rows.fitting.codes[:256]), model.answer(codes)
            band = calibrate.band(weights.units, stream.length, *answers, targets.astype(np.float64), settings.coverage)
    return Trained(design=design, table=schema, ensemble=ensemble, band=band), notes
