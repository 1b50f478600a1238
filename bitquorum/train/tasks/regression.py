"""The loss, the calibration and the scores of a regression."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.calibrate.band import conformal_band
from bitquorum.calibrate.rank import rows_needed
from bitquorum.circuit.answers import Answers
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.schema import Schema
from bitquorum.circuit.scores import ScoreFormat
from bitquorum.circuit.task import AnyTask, SeveralRegressions, Units
from bitquorum.circuit.vote.quantiles import ParallelQuantiles, SerialQuantiles
from bitquorum.circuit.words import Codes
from bitquorum.data.labelled import Labelled
from bitquorum.model.ensemble import Model
from bitquorum.scoring.results import Error
from bitquorum.settings.design import Design
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.teachers.strays import Strays
from bitquorum.train.objective import Objective, balance
from bitquorum.train.split import Split
from bitquorum.train.tasks.errors import error_facts, error_summary
from bitquorum.train.tasks.loss import Deviance, residuals
from bitquorum.train.tasks.task import MOST_VALIDATION_ROWS, Calibrated, Facts, TaskTrainer, Uncalibrated
from bitquorum.train.tasks.units import (
    answers_by_target,
    believed_rows,
    by_target,
    score_spreads,
    scores_for,
    units_for,
)

_FLOOR_ROWS = 256
_MOST_SORTED = 9
"""Sorting takes logic for every pair of votes, so more than this take turns even after one tick."""


def with_bands(
    design: ResolvedDesign,
    schema: Schema,
    ensemble: Ensemble,
    units: Sequence[Units],
    fitting: Labelled,
    validation: Labelled,
) -> Calibrated:
    """Calibrate each target's band. `units` are those of a score per tick."""
    model, coverage = Model(ensemble), design.ensemble.coverage
    seen, answers = (
        answers_by_target(model.answer(words)) for words in (fitting.words[:_FLOOR_ROWS], validation.words)
    )
    each, notes = [], []
    for k, (name, target) in enumerate(zip(schema.targets, by_target(fitting.targets), strict=True)):
        whole = replace(units[k], scale=units[k].scale / ensemble.length)
        band = conformal_band(whole, seen[k], answers[k], by_target(validation.targets)[k], coverage)
        blind = np.quantile(target, [(1 - coverage) / 2, (1 + coverage) / 2])
        if whole.log:  # An imitation takes its scale from the model's answers, and the true targets may be lower.
            blind = blind.clip(0)
        each.append(band.replaced(blind_band=tuple(blind.tolist())))
        if len(doubted := target[~believed_rows(target)]):
            notes.append(
                f"Training left out {len(doubted):,} of its rows, whose {name} is alone and far outside the "
                f"rest, such as {doubted[0]:g}"
            )
    if len(each) == 1:
        return Calibrated(ensemble, each[0], tuple(notes))
    spreads = [target.std() or 1 for target in by_target(fitting.targets)]
    return Calibrated(ensemble, SeveralRegressions(names=schema.targets, each=each, spreads=spreads), tuple(notes))


class RegressionTrainer(TaskTrainer):
    """Trains with the loss that suits each target's scale, and calibrates the band."""

    report_part = "error"
    worthwhile = 0.04, 0.0003

    def defaults(self, design: Design, schema: Schema, rows: int) -> dict[str, Any]:
        # There is no band with fewer validation rows than `least`, so a tiny table gives up as much as half.
        least = rows_needed(design.ensemble.coverage)
        for_band = max(min(0.5, least / rows), min(0.25, (2 * least + 3) / rows))
        usual = min(0.15, MOST_VALIDATION_ROWS / rows)
        return {"train.margin": 1, "train.validation": ceil(1e4 * max(usual, for_band)) / 1e4}

    def objective(self, design: ResolvedDesign, schema: Schema, targets: NDArray[Any]) -> Objective:
        top = design.network.top_count
        units = tuple(units_for(top, target) for target in by_target(targets))
        scores = np.ascontiguousarray(scores_for(units, targets).clip(0, top), np.float32)
        return Objective(scores, Deviance(units), start=scores.mean(axis=0))

    def row_weights(self, design: ResolvedDesign, schema: Schema, rows: Labelled) -> NDArray[np.float64]:
        return np.asarray(rows.weights * believed_rows(rows.targets), np.float64)

    def strays(self, design: ResolvedDesign, codes: Codes) -> Strays | None:
        if design.ensemble.members == 1:
            return None
        return Strays.around(codes, design.data.bits, np.random.default_rng([design.seed, 8]))

    def trial_errors(
        self, units: Sequence[Units], scores: NDArray[np.float64], targets: NDArray[Any]
    ) -> list[NDArray[np.float64]]:
        errors = residuals(units, scores, scores_for(units, targets)[:, None]) / score_spreads(units, targets)
        return [errors * np.sqrt(balance(errors) / len(units))]

    def voter(self, design: ResolvedDesign, scores: ScoreFormat) -> SerialQuantiles | ParallelQuantiles:
        is_parallel = scores.length == 1 and scores.votes <= _MOST_SORTED
        return (ParallelQuantiles if is_parallel else SerialQuantiles)(sends_scores=design.sends_scores)

    def calibrate(self, design: ResolvedDesign, schema: Schema, fitted: Uncalibrated, rows: Split) -> Calibrated:
        return with_bands(design, schema, fitted.ensemble, fitted.units, rows.fitting, rows.validation)

    def facts(self, task: AnyTask, answers: Answers, exact: Answers, rows: Labelled) -> Facts:
        return error_facts(task, answers, exact, rows)

    def summary(self, task: AnyTask, facts: Facts, targets: NDArray[Any]) -> Error:
        return error_summary(task, facts, targets)
