"""Fourteen public tables with default settings, beside two scikit-learn models and lanes."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import accuracy_score, root_mean_squared_error
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import Row
from bitquorum import progress
from bitquorum.circuit.trained import Trained
from bitquorum.data.dataset import Dataset, load_dataset
from bitquorum.flow.store.report import Report
from bitquorum.flow.synth import packed_cells
from bitquorum.flow.train import fitted
from bitquorum.settings import design_file
from bitquorum.settings.design import Design
from bitquorum.settings.goals import NO_GOALS, Goals

SEEDS = range(3)
CLASSES = "letter", "shuttle", "spambase", "segment", "vehicle", "adult", "glass", "winequality", "titanic"
LEAST_ACCURACY = dict(zip(CLASSES, (0.942, 0.983, 0.941, 0.96, 0.799, 0.844, 0.686, 0.549, 0.779), strict=True))
MOST_RMSE = {"energy": 0.4, "yacht": 0.65, "power": 3.75, "abalone": 2.17, "california": 49_500}
"""These hold for an answer in every clock."""


@dataclass(frozen=True, eq=False)
class Run:
    """One table at one seed."""

    dataset: Dataset
    design: Design
    report: Report
    seconds: float
    trained: Trained


def run(data: Path, name: str, seed: int, settings: Mapping[str, Any] | None = None, goals: Goals = NO_GOALS) -> Run:
    started, files = time.perf_counter(), data / "suite"
    given = {"data.test": str(files / f"{name}.test.csv"), "seed": seed, **(settings or {})}
    _, design = design_file.load(str(files / f"{name}.train.csv"), given)
    dataset = load_dataset(design.data, seed)
    trained, report = fitted(name, design, dataset, goals)
    progress.say(f"{name}, seed {seed}: {report.quality.value:.4g} in {report.estimate.cells:,} cells")
    return Run(dataset, trained.design, report, time.perf_counter() - started, trained)


def peers(dataset: Dataset) -> list[float]:
    """The accuracy or the RMSE of an MLP and of boosted trees, on the same columns."""
    if dataset.schema.labels:
        mlp = MLPClassifier((64,), max_iter=1000, random_state=0)
        trees, score = HistGradientBoostingClassifier(random_state=0), accuracy_score
    else:
        # On a small table an epoch is only a few steps, so the usual rule would stop long before the best fit.
        patience = {"tol": 1e-7, "n_iter_no_change": 200} if len(dataset.train) <= 2000 else {"tol": 1e-5}
        network = MLPRegressor(hidden_layer_sizes=(64,), max_iter=20_000, random_state=0, **patience)
        mlp = TransformedTargetRegressor(network, transformer=StandardScaler())
        trees, score = HistGradientBoostingRegressor(random_state=0), root_mean_squared_error
    train, test = dataset.train, dataset.test
    models = make_pipeline(StandardScaler(), mlp), trees
    return [score(test.targets, each.fit(train.values, train.targets).predict(test.values)) for each in models]


def _cells(runs: list[Run]) -> float:
    return mean(each.report.estimate.cells for each in runs)


def _clocks(runs: list[Run]) -> float:
    return mean(each.report.latency.mean_interval_clocks for each in runs)


def _score(runs: list[Run]) -> float:
    return mean(each.report.quality.value for each in runs)


def _flags(runs: list[Run]) -> tuple[float, float]:
    """The share of the rows that are flagged, and of the wrong answers."""
    each = [run.report.accuracy for run in runs]
    missed = mean((1 - own.review) * (1 - (own.unflagged or 0)) for own in each)
    return mean(own.review for own in each), 1 - missed / (1 - _score(runs))


def _beside(runs: list[Run], lanes: Run, others: list[float], style: str) -> dict[str, str]:
    network = runs[0].design.network
    chosen = f"{runs[0].design.ensemble.members} x {'-'.join(map(str, network.hidden))} {network.neuron}"
    return {
        "Lanes": f"{lanes.report.quality.value:{style}}",
        "MLP": f"{others[0]:{style}}",
        "Trees": f"{others[1]:{style}}",
        "Chosen at seed 0": chosen + (", slants" if network.slants else ""),
        "Estimated cells": f"{_cells(runs):,.0f}",
        "Clocks": f"{_clocks(runs):,.0f}",
        "Seconds": f"{mean(each.seconds for each in runs):.0f}",
    }


def _classes(runs: dict[str, list[Run]], lanes: dict[str, Run]) -> Iterator[Row]:
    theirs = {name: peers(runs[name][0].dataset) for name in CLASSES}
    for name, least in LEAST_ACCURACY.items():
        beside, score = _beside(runs[name], lanes[name], theirs[name], ".1%"), _score(runs[name])
        yield Row(name, f"{score:.1%}", f"{least:.1%} or more", score >= least, beside)
    average = mean(_score(runs[name]) for name in CLASSES)
    beside = {peer: f"{mean(theirs[name][k] for name in CLASSES):.1%}" for k, peer in enumerate(("MLP", "Trees"))}
    beside["Lanes"] = f"{mean(_score([lanes[name]]) for name in CLASSES):.1%}"
    yield Row("Mean of the nine", f"{average:.1%}", "86.5% or more", average >= 0.865, beside)
    middle = sorted((runs[name] for name in CLASSES), key=_cells)[len(CLASSES) // 2]
    cells, clocks = mean(packed_cells(each.trained) for each in middle), median(_clocks(runs[name]) for name in CLASSES)
    beside = {
        "Lanes": ", ".join(f"{median(each([lanes[name]]) for name in CLASSES):,.0f}" for each in (_cells, _clocks))
    }
    yield Row(
        "Their median cells, packed, and clocks",
        f"{cells:,.0f}, {clocks:.0f}",
        "2,000, 17",
        cells <= 2000 and clocks <= 17,
        beside,
    )
    ours, before = (
        np.mean([_flags(each) for each in side], axis=0)
        for side in ([runs[name] for name in CLASSES], [[lanes[name]] for name in CLASSES])
    )
    beside = {"Lanes": f"{before[0]:.0%}, {before[1]:.0%}"}
    yield Row(
        "Rows flagged, and wrong answers caught",
        f"{ours[0]:.0%}, {ours[1]:.0%}",
        "as many caught as by lanes",
        ours[1] >= before[1],
        beside,
    )


def _values(data: Path, runs: dict[str, list[Run]], lanes: dict[str, Run]) -> Iterator[Row]:
    quick = {}
    for name, most in MOST_RMSE.items():
        style, goal = ",.0f" if most > 1000 else ".2f", Goals(max_interval=1)
        # Where the default answers in every clock, that goal takes away no candidate that it could have chosen.
        quick[name] = [
            each if _clocks([each]) == 1 else run(data, name, each.design.seed, goals=goal) for each in runs[name]
        ]
        beside, score = _beside(runs[name], lanes[name], peers(runs[name][0].dataset), style), _score(quick[name])
        if quick[name] != runs[name]:
            yield Row(f"{name}, RMSE", f"{_score(runs[name]):{style}}", beside=beside)
            name, beside = (
                f"{name}, `--max-interval 1`",
                {"Estimated cells": f"{_cells(quick[name]):,.0f}", "Clocks": "1"},
            )
        yield Row(f"{name}, RMSE", f"{score:{style}}", f"{most:,} or less", score <= most, beside)
    cells = median(map(_cells, quick.values()))
    yield Row("Their median cells, at one clock", f"{cells:,.0f}", "3,000", cells <= 3000)
    covered = mean(each.report.error.coverage for own in quick.values() for each in own)
    yield Row("Rows in their 80% bands", f"{covered:.1%}", "76% to 86%", 0.76 <= covered <= 0.86)


def measure(data: Path) -> Iterator[Row]:
    runs = {name: [run(data, name, seed) for seed in SEEDS] for name in (*CLASSES, *MOST_RMSE)}
    lanes = {name: run(data, name, 0, {"network.neuron": "lanes"}) for name in runs}
    yield from _classes(runs, lanes)
    yield from _values(data, runs, lanes)
    every = [each for name in runs for each in runs[name]]
    short = max(each.seconds for each in every if len(each.dataset.train) <= 2000)
    longest = max(each.seconds for each in every)
    yield Row(
        "Most seconds: to 2,000 rows, any", f"{short:.0f}, {longest:.0f}", "45, 240", short < 45 and longest < 240
    )
