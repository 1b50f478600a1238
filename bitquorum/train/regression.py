"""The loss, the calibration and the scores of a regression."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.data import Rows
from bitquorum.errors import InputError
from bitquorum.model.ensemble import Model
from bitquorum.spec.answers import Answers, ValueAnswers
from bitquorum.spec.ensemble import Ensemble
from bitquorum.spec.report import Error
from bitquorum.spec.resolved import ResolvedDesign
from bitquorum.spec.schema import Schema
from bitquorum.spec.scores import ScoreFormat
from bitquorum.spec.settings import Design
from bitquorum.spec.task import AnyTask, Regression
from bitquorum.spec.voter import Quantiles
from bitquorum.train.baseline import values_beat_constant
from bitquorum.train.kind import Learned
from bitquorum.train.objective import Objective, Units
from bitquorum.train.split import Split
from bitquorum.train.strays import Strays
from bitquorum.train.targets import believable, wants_log_scale
from bitquorum.train.task import MOST_VALIDATION_ROWS, Calibrated, Facts, Qualities, TaskTrainer

_OUTPUT_HEADROOM = 0.5
"""The room on each side of the targets' range, as a share of it. A score cannot leave the range of the counts."""
_OUTPUT_SPREAD = 0.6
"""The most counts that the targets' standard deviation may span. With more, the output neuron runs out of weight."""
_FLOOR_ROWS, _PROBES, _ERROR_ROWS = 256, 200, 2000
_MOST_NOISE = 0.2
"""Streams may add this share of a regression's own error, which raises its RMSE by 2%."""


def _squared_error(
    design: ResolvedDesign, wanted: NDArray[np.float64], spanned: NDArray[np.float64], log: bool
) -> Objective:
    """Return the loss against `wanted` values, in units that leave room around the believable `spanned` ones."""
    values = Units(0, 1, log).scores(spanned[believable(spanned, log)])
    top, span = design.network.top_count, float(np.ptp(values)) or 1.0
    scale = max((1 + 2 * _OUTPUT_HEADROOM) * span / top, float(values.std()) / _OUTPUT_SPREAD)
    units = Units(float(values.min()) + (span - scale * top) / 2, scale, log)
    scores = units.scores(wanted).clip(0, top).astype(np.float32)
    return Objective(scores, np.subtract, units, start=float(scores.mean()))


def _believed(targets: NDArray[np.float64]) -> NDArray[np.bool_]:
    return believable(targets, wants_log_scale(targets))


def _spread(units: Units, targets: NDArray[np.float64]) -> float:
    """Return the standard deviation of the believable targets' scores. The search's losses are measured in it."""
    return float(units.scores(targets[believable(targets, units.log)]).std()) or 1.0


def conformal_band(
    units: Units, fitted: ValueAnswers, answers: ValueAnswers, targets: NDArray[np.float64], coverage: float
) -> Regression:
    """Set the split conformal band on `answers` and `targets`. `units` are those of a whole score.

    The band is measured in the members' disagreement plus a floor, which keeps it open where they happen to agree.
    The floor comes from `fitted`, the answers to training rows, so that the calibration rows set only the factor.
    """
    rank = ceil(coverage * (len(targets) + 1) - 1e-9)
    if rank > len(targets):
        raise InputError(
            f"a band with ensemble.coverage = {coverage:g} needs {ceil(coverage / (1 - coverage) - 1e-9)} validation "
            f"rows, and there are {len(targets)}. Give more rows, or lower the coverage"
        )
    floor = units.scale * (1 + float(np.mean(fitted.p90 - fitted.p10)))
    errors = units.scale * np.abs(units.scores(targets) - answers.median)
    misses = errors / (floor + units.scale * (answers.p90 - answers.p10))
    factor = float(np.sort(misses)[rank - 1])
    return Regression(
        scale=units.scale, offset=units.offset, log=units.log, floor=floor, factor=factor, coverage=coverage
    )


class RegressionTrainer(TaskTrainer):
    """Trains with squared error, and calibrates the band."""

    report_part = "error"
    worthwhile = 0.04, 0.0003

    def defaults(self, design: Design, schema: Schema, rows: int) -> dict[str, Any]:
        for_classes = {
            "ensemble.combine": design.ensemble.combine is not None,
            "ensemble.review_share": bool(design.ensemble.review_share),
            "ensemble.review_range": design.ensemble.review_range is not None,
            "ensemble.scores = false": design.ensemble.scores is False,
            "ensemble.recall": design.ensemble.recall is not None,
            "train.class_weights": design.train.class_weights is not None,
            "stream.early_stop": design.stream.early_stop > 0,
        }
        for key, is_set in for_classes.items():
            if is_set:
                raise InputError(
                    f'{key} is for classes, and this is a regression. Remove it, or set data.task = "classify"'
                )
        # There is no band with fewer validation rows than `least - 1`, so a tiny table gives up as much as half.
        least = 1 / (1 - design.ensemble.coverage)
        for_band = max(min(0.5, (least - 1) / rows), min(0.25, (2 * least + 1) / rows))
        usual = min(0.15, MOST_VALIDATION_ROWS / rows)
        return {"train.margin": 1, "train.validation": ceil(1e4 * max(usual, for_band)) / 1e4}

    def objective(self, design: ResolvedDesign, schema: Schema, targets: NDArray[Any]) -> Objective:
        return _squared_error(design, targets[:, None], targets, wants_log_scale(targets))

    def row_weights(self, design: ResolvedDesign, schema: Schema, rows: Rows) -> NDArray[np.float64]:
        return np.asarray(rows.weights * _believed(rows.targets), np.float64)

    def strays(self, design: ResolvedDesign, codes: NDArray[np.uint16]) -> Strays | None:
        if design.ensemble.members == 1:
            return None
        return Strays.around(codes, design.data.bits, np.random.default_rng([design.seed, 8]))

    def trial_errors(
        self, units: Units, scores: NDArray[np.float64], targets: NDArray[Any]
    ) -> list[NDArray[np.float64]]:
        return [(scores - units.scores(targets)[:, None, None]) / _spread(units, targets)]

    def probes(self, design: ResolvedDesign, codes: NDArray[np.uint16], rng: np.random.Generator) -> NDArray[np.uint16]:
        return codes[:_PROBES]

    def gap(self, real: Answers, exact: Answers, length: int) -> float:
        return float(np.sqrt(np.mean(np.square(ValueAnswers.of(real).median - ValueAnswers.of(exact).median)))) / length

    def allowed_gap(self, ensemble: Ensemble, learned: Learned, fitting: Rows) -> float:
        units, rows = learned.weights.units, fitting.take(_believed(fitting.targets)).take(slice(_ERROR_ROWS))
        medians = ValueAnswers.of(Model(ensemble).answer_exactly(rows.codes)).median / ensemble.length
        on_seen = float(np.mean(np.square(medians - units.scores(rows.targets))))
        return float(_MOST_NOISE * np.sqrt(max(on_seen, learned.unseen_loss * _spread(units, rows.targets) ** 2)))

    def imitation(self, design: ResolvedDesign, outputs: NDArray[np.float64], targets: NDArray[Any]) -> Objective:
        return _squared_error(design, outputs, np.append(outputs, targets), log=False)

    def judge(self, outputs: NDArray[np.float64], targets: NDArray[Any]) -> float:
        return float(np.sqrt(np.mean((outputs.mean(axis=0)[:, 0] - targets) ** 2)))

    def guessing(self, targets: NDArray[Any]) -> float:
        return float(targets.std())

    def voter(self, design: ResolvedDesign, scores: ScoreFormat) -> Quantiles:
        return Quantiles()

    def calibrate(
        self, design: ResolvedDesign, schema: Schema, ensemble: Ensemble, units: Units, rows: Split
    ) -> Calibrated:
        model = Model(ensemble)
        fitted = ValueAnswers.of(model.answer(rows.fitting.codes[:_FLOOR_ROWS]))
        answers = ValueAnswers.of(model.answer(rows.validation.codes))
        whole, coverage = replace(units, scale=units.scale / ensemble.length), design.ensemble.coverage
        band = conformal_band(whole, fitted, answers, rows.validation.targets, coverage)
        targets, notes = rows.fitting.targets, []
        blind = np.quantile(targets, [(1 - coverage) / 2, (1 + coverage) / 2])
        if len(doubted := targets[~_believed(targets)]):
            notes.append(
                f"Training left out {len(doubted):,} of its rows, whose {schema.target} is far outside the rest, "
                f"such as {doubted[0]:g}"
            )
        return Calibrated(ensemble, band.replaced(blind_band=tuple(blind.tolist())), tuple(notes))

    def facts(self, task: AnyTask, answers: Answers, rows: Rows) -> Facts:
        shown, targets = task.columns(answers, rows.unfamiliar), rows.targets
        return {
            "loss": task.outcomes(answers, targets),
            "prediction": shown["prediction"],
            "covered": (shown["low"] <= targets) & (targets <= shown["high"]),
            "width": shown["high"] - shown["low"],
        }

    def summary(self, task: AnyTask, qualities: Qualities, facts: Facts, targets: NDArray[Any]) -> Error:
        # One mistyped target would outweigh every other row in the test.
        believed = _believed(targets) & facts["counts_once"]
        return Error(
            rmse=qualities.ensemble,
            members=qualities.members,
            ideal=qualities.ideal,
            coverage=facts["covered"].mean(),
            mean_width=facts["width"].mean(),
            baseline=targets.std(),
            beats_baseline=values_beat_constant(facts["prediction"][believed], targets[believed]),
        )
