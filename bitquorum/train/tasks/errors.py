"""A regression's figures for the report."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.answers import Answers
from bitquorum.circuit.task import AnyTask, Regression, SeveralRegressions
from bitquorum.data.labelled import Labelled
from bitquorum.scoring.baseline import order_beats_constant, values_beat_constant
from bitquorum.scoring.results import Error
from bitquorum.train.tasks.task import Facts, outcome_facts, qualities
from bitquorum.train.tasks.units import answers_by_target, believed_rows, by_target


def _regressions(task: AnyTask) -> tuple[Regression, ...]:
    return task.each if isinstance(task, SeveralRegressions) else (Regression.of(task),)


def _beats_constant(
    task: Regression, predictions: NDArray[np.float64], targets: NDArray[np.float64], groups: NDArray[np.int64]
) -> bool | None:
    """Among many zeros, a few large targets drown any gain in squared error. The right order is then evidence too."""
    verdict = values_beat_constant(predictions, targets, groups)
    if verdict is False and task.shift:  # A signal's groups come with their finer parts, in further columns.
        return order_beats_constant(predictions, targets, groups.reshape(len(groups), -1)[:, 0])
    return verdict


def _error(task: Regression, facts: Facts, target: NDArray[np.float64], groups: NDArray[np.int64]) -> Error:
    # One mistyped target would outweigh every other row in the test. One that was predicted is not mistyped.
    was_predicted = np.abs(target - facts["prediction"]) < np.abs(facts["prediction"] - np.median(target))
    believed = believed_rows(target) | was_predicted
    rmse, members, ideal = qualities(task, facts)
    return Error(
        rmse=rmse,
        members=members,
        ideal=ideal,
        coverage=None if task.factor is None else facts["covered"].mean(),
        mean_width=None if task.factor is None else facts["width"].mean(),
        baseline=target.std(),
        beats_baseline=_beats_constant(task, facts["prediction"][believed], target[believed], groups[believed]),
    )


def _joint_error(task: SeveralRegressions, facts: Facts, errors: list[Error]) -> Error:
    """Take several targets' figures together. The ensemble fails only if it beats a constant on none of them."""
    (rmse, members, ideal), has_bands = qualities(task, facts), errors[0].coverage is not None
    verdicts = [each.beats_baseline for each in errors]
    widths, baselines = np.array([(each.mean_width, each.baseline) for each in errors], float).T / task.spreads
    return Error(
        rmse=rmse,
        members=members,
        ideal=ideal,
        coverage=np.array([each.coverage for each in errors]).mean() if has_bands else None,
        mean_width=widths.mean() if has_bands else None,
        baseline=task.quality(np.square(baselines).mean()),
        beats_baseline=True if any(verdicts) else None if None in verdicts else False,
        targets=dict(zip(task.names, errors, strict=True)),
    )


def error_facts(task: AnyTask, answers: Answers, exact: Answers, rows: Labelled) -> Facts:
    """Return what the report needs to know of each row, for each target and for all together."""
    facts = outcome_facts(task, answers, exact, rows.targets)
    parts = zip(
        _regressions(task), answers_by_target(answers), answers_by_target(exact), by_target(rows.targets), strict=True
    )
    for k, (own, its_answers, its_exact, target) in enumerate(parts):
        shown = own.columns(its_answers, rows.unfamiliar)
        its_facts = outcome_facts(own, its_answers, its_exact, target) | {
            "prediction": shown["prediction"],
            "covered": (shown["low"] <= target) & (target <= shown["high"]),
            "width": shown["high"] - shown["low"],
        }
        facts |= {f"{k} {name}": values for name, values in its_facts.items()}
    return facts | {"loss": facts["outcome"]}


def error_summary(task: AnyTask, facts: Facts, targets: NDArray[Any]) -> Error:
    """Sum up those facts."""
    errors = []
    for k, (own, target) in enumerate(zip(_regressions(task), by_target(targets), strict=True)):
        its_facts = {name.removeprefix(f"{k} "): values for name, values in facts.items() if name.startswith(f"{k} ")}
        errors.append(_error(own, its_facts, target, facts["evidence"]))
    return _joint_error(task, facts, errors) if isinstance(task, SeveralRegressions) else errors[0]
