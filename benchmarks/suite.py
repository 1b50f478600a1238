"""Fourteen public tables with default settings, beside two scikit-learn models."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import accuracy_score, root_mean_squared_error
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import Row
from bitquorum import progress
from bitquorum.data.dataset import Dataset, load_dataset
from bitquorum.flow.store.report import Report
from bitquorum.flow.train import fitted
from bitquorum.settings import design_file
from bitquorum.settings.design import Design

SEEDS = range(3)
CLASSES = "letter", "shuttle", "spambase", "segment", "vehicle", "adult", "glass", "winequality", "titanic"
MOST_RMSE = {"energy": 0.55, "yacht": 0.8, "power": 4.2, "abalone": 2.15, "california": 55_000}


@dataclass(frozen=True)
class Run:
    """One table at one seed."""

    dataset: Dataset
    design: Design
    report: Report
    seconds: float


def run(data: Path, name: str, seed: int, settings: Mapping[str, Any] | None = None) -> Run:
    started, files = time.perf_counter(), data / "suite"
    given = {"data.test": str(files / f"{name}.test.csv"), "seed": seed, **(settings or {})}
    _, design = design_file.load(str(files / f"{name}.train.csv"), given)
    dataset = load_dataset(design.data, seed)
    trained, report = fitted(name, design, dataset)
    progress.say(f"{name}, seed {seed}: {report.quality.value:.4g}")
    return Run(dataset, trained.design, report, time.perf_counter() - started)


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


def _beside(runs: list[Run], others: list[float], style: str) -> dict[str, str]:
    network, stream = runs[0].design.network, runs[0].design.stream
    return {
        "Exact arithmetic": f"{mean(each.report.quality.ideal for each in runs):{style}}",
        "MLP": f"{others[0]:{style}}",
        "Trees": f"{others[1]:{style}}",
        "Chosen at seed 0": f"{'-'.join(map(str, network.hidden))}, {stream.source} {stream.length}",
        "Estimated LUTs": f"{mean(each.report.estimate.luts for each in runs):,.0f}",
        "Seconds": f"{mean(each.seconds for each in runs):.0f}",
    }


def measure(data: Path) -> Iterator[Row]:
    runs = {name: [run(data, name, seed) for seed in SEEDS] for name in (*CLASSES, *MOST_RMSE)}
    ours = {name: mean(each.report.quality.value for each in runs[name]) for name in runs}
    ideal = {name: mean(each.report.quality.ideal for each in runs[name]) for name in runs}
    theirs = {name: peers(runs[name][0].dataset) for name in runs}
    for name in CLASSES:
        least = theirs[name][0] - (0.03 if len(runs[name][0].dataset.test) < 300 else 0.02)
        beside = _beside(runs[name], theirs[name], ".1%")
        yield Row(name, f"{ours[name]:.1%}", f"{least:.1%} or more", ours[name] >= least, beside)
    average = mean(ours[name] for name in CLASSES)
    beside = {peer: f"{mean(theirs[name][k] for name in CLASSES):.1%}" for k, peer in enumerate(("MLP", "Trees"))}
    yield Row("Mean of the nine", f"{average:.1%}", "84.5% or more", average >= 0.845, beside)
    for name, most in MOST_RMSE.items():
        style = ",.0f" if most > 1000 else ".2f"
        beside = _beside(runs[name], theirs[name], style)
        yield Row(f"{name}, RMSE", f"{ours[name]:{style}}", f"{most:,} or less", ours[name] <= most, beside)

    covered = mean(each.report.error.coverage for name in MOST_RMSE for each in runs[name])
    yield Row("Rows in the 80% band", f"{covered:.1%}", "76% to 86%", 0.76 <= covered <= 0.86)
    points = 100 * max(ideal[name] - ours[name] for name in CLASSES)
    yield Row("Most points lost to the streams", f"{points:.1f}", "1.5", points <= 1.5)
    added = max(ours[name] / ideal[name] - 1 for name in MOST_RMSE)
    yield Row("Most RMSE added by them", f"{added:.0%}", "10%", added <= 0.1)
    every = [each for name in runs for each in runs[name]]
    luts = [each.report.estimate.luts for each in every]
    is_small = median(luts) < 7000 and max(luts) <= 30_000
    yield Row("Estimated LUTs: median, most", f"{median(luts):,.0f}, {max(luts):,}", "7,000, 30,000", is_small)
    short = max(each.seconds for each in every if len(each.dataset.train) <= 2000)
    longest = max(each.seconds for each in every)
    yield Row(
        "Most seconds: to 2,000 rows, any", f"{short:.0f}, {longest:.0f}", "30, 180", short < 30 and longest < 180
    )
