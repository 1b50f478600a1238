"""Scoring a trained ensemble with the bit-exact model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from bitquorum import progress
from bitquorum.data import Rows
from bitquorum.model import exact
from bitquorum.model.ensemble import Model
from bitquorum.model.voter import winners
from bitquorum.spec import readout
from bitquorum.spec.clocks import Clocks
from bitquorum.spec.ensemble import Order, Vote
from bitquorum.spec.report import Accuracy, EarlyStopping, Error, Latency, Validation
from bitquorum.spec.trained import Trained
from bitquorum.spec.words import Answers
from bitquorum.train.objective import sharpness


@dataclass(frozen=True)
class Scores:
    """The parts of the report that held-out rows give."""

    latency: Latency | None = None
    accuracy: Accuracy | None = None
    error: Error | None = None
    early_stop: EarlyStopping | None = None


def _facts(trained: Trained, rows: Rows, answers: Answers) -> dict[str, NDArray[Any]]:
    """For each row of a batch, the numbers whose means go into the report."""
    ensemble, targets = trained.ensemble, rows.targets
    assert targets is not None
    ideal = exact.scores(ensemble.members, rows.codes)
    facts = {"ticks": answers["ticks"].sum(axis=1)}
    if isinstance(ensemble.voter, Vote):
        right = answers["class"] == targets
        rates = readout.mean_rates(answers)
        logs = log_softmax(
            sharpness(ensemble.members[0].layers[-1].lanes, trained.design.train.margin or 1) * rates, axis=1
        )
        return facts | {
            "right": right,
            "members": (answers["choice"] == targets[:, None, None]).mean(axis=1),
            "ideal": winners(ensemble.voter, ideal[:, None]) == targets,
            "review": answers["review"],
            "unflagged": right & (answers["review"] == 0),
            "loss": -logs[np.arange(len(rows)), targets.astype(np.intp)],
        }
    band, shown = trained.band, readout.columns(trained, answers)
    assert band
    median = np.sort(ideal[:, :, 0], axis=1)[:, Order.ranks(len(ensemble.members))["median"]]
    return facts | {
        "squared": (shown["prediction"] - targets) ** 2,
        "members": ((band.offset + band.scale * answers["score"] - targets[:, None, None]) ** 2).mean(axis=1),
        "ideal": (band.offset + band.scale * ensemble.length * median - targets) ** 2,
        "covered": (shown["low"] <= targets) & (targets <= shown["high"]),
        "width": shown["high"] - shown["low"],
    }


def _means(trained: Trained, rows: Rows, title: str) -> dict[str, NDArray[np.float64]]:
    ensemble, start = trained.ensemble, 0
    full = Model(ensemble.model_copy(update={"early_stop": None}))
    sums: dict[str, NDArray[np.float64]] = {}
    with progress.task(title, len(rows)) as advance:
        for answers in Model(ensemble).batches(rows.codes):
            batch = rows.take(np.arange(start, start := start + len(answers["ticks"])))
            facts = _facts(trained, batch, answers)
            if ensemble.early_stop:
                facts["changed"] = answers["class"] != full.answer(batch.codes)["class"]
            sums = {name: sums.get(name, 0.0) + values.sum(axis=0) for name, values in facts.items()}
            advance(len(batch))
    return {name: total / len(rows) for name, total in sums.items()}


def validation(trained: Trained, rows: Rows) -> Validation:
    means = _means(trained, rows, "Scoring validation rows")
    if trained.band:
        return Validation(rows=len(rows), score=-(means["squared"] ** 0.5), loss=means["squared"] ** 0.5)
    return Validation(rows=len(rows), score=means["right"], loss=means["loss"])


def held_out(trained: Trained, rows: Rows) -> Scores:
    if not len(rows):
        return Scores()
    ensemble, means = trained.ensemble, _means(trained, rows, "Scoring held-out rows")
    clocks, ticks = Clocks.of(ensemble), float(means["ticks"])
    latency = Latency(
        mean_clocks=ticks + clocks.latency(0),
        max_clocks=clocks.latency(ensemble.passes * ensemble.length),
        mean_interval_clocks=ticks + clocks.interval(0),
        mean_ticks=ticks,
    )
    if trained.band:
        error = Error(
            rmse=means["squared"] ** 0.5,
            members=tuple(means["members"] ** 0.5),
            ideal=means["ideal"] ** 0.5,
            coverage=means["covered"],
            mean_width=means["width"],
        )
        return Scores(latency, error=error)
    accuracy = Accuracy(
        test=means["right"],
        members=tuple(means["members"]),
        ideal=means["ideal"],
        review=means["review"],
        unflagged=means["unflagged"] / (1 - means["review"]) if means["review"] < 1 else None,
    )
    setting, stop = trained.design.stream.early_stop, ensemble.early_stop
    stopping = EarlyStopping(setting=setting, changed=means.get("changed", 0.0), lead=stop.lead if stop else None)
    return Scores(latency, accuracy, early_stop=stopping if setting else None)
