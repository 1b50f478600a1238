"""Chooses streams that are precise enough for some weights, where a design leaves them open."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.clocks import least_lag
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.schema import Schema
from bitquorum.data.encoding import Rows
from bitquorum.errors import InputError
from bitquorum.model.ensemble import Model
from bitquorum.settings import design_file
from bitquorum.settings.design import Design
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train import plan
from bitquorum.train.kind import Learned, Lesson, Weights
from bitquorum.train.kinds import KINDS
from bitquorum.train.search import still_open
from bitquorum.train.seeds import choose_seeds
from bitquorum.train.split import Split, draw_rows
from bitquorum.train.tasks.trainers import TASKS

_FINISHING_ROWS = 4000
_WORTH_FINISHING = 2
"""Weights are finished on the real bits if the gap is still this many times what is allowed."""


def _seeded(design: ResolvedDesign, weights: Weights, codes: NDArray[np.uint16]) -> Ensemble:
    """Give the weights a voter, and the seeds that come closest to exact arithmetic on `codes`."""
    stream, rng = design.stream, np.random.default_rng([design.seed, 3])
    ensemble = plan.ensemble_of(design, weights.members(design, rng))
    soonest = least_lag(ensemble) + 1 if stream.early_stop else stream.length
    return choose_seeds(ensemble, codes, stream.seeds, soonest, rng)


def _gap(design: ResolvedDesign, ensemble: Ensemble, ideal: Ensemble, codes: NDArray[np.uint16]) -> float:
    """Measure how far the real bits of `ensemble` are from `ideal` in exact arithmetic."""
    # Dropout masks differ from their mean at any length, so they are left out.
    real = Model(ensemble.without_dropout()).answer(codes)
    return TASKS[design.data.task].gap(real, Model(ideal.without_dropout()).answer_exactly(codes), ensemble.length)


def _finishing_lesson(design: ResolvedDesign, schema: Schema, learned: Learned, rows: Rows) -> Lesson:
    weights = TASKS[schema.task].row_weights(design, schema, rows)
    picked = np.flatnonzero(weights)[:_FINISHING_ROWS]
    objective = replace(learned.objective, wanted=learned.objective.wanted[..., picked, :])
    return Lesson(rows.codes[picked], objective, draw_rows(design, weights[picked]))


def choose_streams(design: Design, schema: Schema, learned: Learned, rows: Split) -> tuple[ResolvedDesign, Ensemble]:
    """Take the first candidate whose real bits stay close to exact arithmetic. Only the fitting rows are used.

    If none does, as when the design gives short streams or small states, the weights are trained on the real bits.
    """
    task, usual = TASKS[schema.task], plan.resolve(design, schema, len(rows))
    kind = KINDS[usual.network.neuron]
    if kind.learns_its_streams:
        return usual, plan.ensemble_of(usual, learned.weights.members(usual, np.random.default_rng(0)))
    probes = task.probes(usual, rows.fitting.codes, np.random.default_rng([design.seed, 5]))
    for changes in still_open(design, kind.candidates(design, schema, rows.fitting).streams):
        try:
            resolved = plan.resolve(design_file.changed(usual, changes), schema, len(rows))
        except InputError:  # Longer streams have wider scores, which can pass the limit on an answer. The first cannot.
            break
        ensemble = _seeded(resolved, learned.weights, probes)
        gap, allowed = _gap(resolved, ensemble, ensemble, probes), task.allowed_gap(ensemble, learned, rows.fitting)
        if gap <= allowed:
            break
    if gap > _WORTH_FINISHING * allowed:
        finished = learned.weights.finished(
            resolved, ensemble, _finishing_lesson(resolved, schema, learned, rows.fitting)
        )
        if _gap(resolved, finished, ensemble, probes) < gap:
            return resolved, finished
    return resolved, ensemble
