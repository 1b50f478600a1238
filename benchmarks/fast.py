"""The `fast` design: early stop, and LUTs x time against binary arithmetic."""

from collections.abc import Iterator
from math import sqrt
from statistics import mean, median

import numpy as np
from matplotlib.figure import Figure

from benchmarks.binary import best_binary
from benchmarks.common import IMAGES, Row, over_seeds, placements, spread
from bitquorum.flow.build import Build
from bitquorum.model.ensemble import Model
from bitquorum.spec.clocks import Clocks


def _point(builds: list[Build], vary) -> tuple[float, float, float]:
    """Mean clocks between answers, share right, and share changed, with each build's ensemble varied."""
    points = []
    for build in builds:
        full, rows = build.trained.ensemble.model_copy(update={"early_stop": None}), build.held_out
        ensemble = full.model_copy(update=vary(build.trained.ensemble))
        answers, unhurried = Model(ensemble).answer(rows.codes), Model(full).answer(rows.codes)
        interval = Clocks.of(ensemble).interval(answers.ticks.sum(axis=1)).mean()
        points.append((interval, np.mean(answers.class_ == rows.targets), np.mean(answers.class_ != unhurried.class_)))
    return tuple(np.mean(points, axis=0))


def _plot(builds: list[Build]) -> None:
    fixed = [_point(builds, lambda _, n=n: {"length": n}) for n in (13, 16, 20, 24, 28, 32, 40, 48)]
    early = [
        _point(builds, lambda e, n=n: {"early_stop": e.early_stop.model_copy(update={"lead": n})})
        for n in (1, 2, 3, 4, 6, 8, 12, 16, 24)
    ]
    chosen = _point(builds, lambda e: {"early_stop": e.early_stop})
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, k, label in zip(
        figure.subplots(1, 2), (1, 2), ("right, %", "differ from the full length, %"), strict=True
    ):
        for points, name in ((fixed, "fixed length"), (early, "early stop, by lead")):
            axes.plot([each[0] for each in points], [100 * each[k] for each in points], "o-", markersize=4, label=name)
        axes.plot(chosen[0], 100 * chosen[k], "k*", markersize=12, label="calibrated to 1%")
        axes.set(xlabel="mean clocks between answers", ylabel=label)
        axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(IMAGES / "early-stop.png", dpi=100)


def measure() -> Iterator[Row]:
    builds = over_seeds("fast", "fast")
    reports = [build.report for build in builds]
    _plot(builds)
    right, clocks = [r.accuracy.test for r in reports], [r.latency.mean_interval_clocks for r in reports]
    yield Row("Accuracy, bit-exact", spread(right, ".2%", mean), "97.2% or more", mean(right) >= 0.972)
    yield Row("Clocks between answers", spread(clocks, ".1f", mean), "24 or fewer", mean(clocks) <= 24)
    changed = [report.early_stop.changed for report in reports]
    error = 2 * sqrt(0.01 * 0.99 / sum(report.data.held_out_rows for report in reports))
    yield Row(
        "Answers changed by stopping",
        spread(changed, ".2%", mean),
        f"1% ± {error:.2%}",
        abs(mean(changed) - 0.01) <= error,
    )
    placed = placements("fast", "fast")
    luts, rates = placed[0].resources.luts, [report.timing.fmax_mhz for report in placed]
    costs = [luts * mean(clocks) / rate for rate in rates]
    yield Row("LUTs and flip-flops", f"{luts:,} and {placed[0].resources.ffs:,}")
    yield Row("Fmax, MHz", spread(rates, ".1f"))
    yield Row("LUTs x µs per answer", spread(costs, ".1f"))
    binary, members = best_binary(builds), len(builds[0].trained.ensemble.members)
    yield Row("alkaid: accuracy", f"{binary.accuracy:.2%} with {binary.hidden_bits}-bit hidden values")
    yield Row("alkaid: LUTs and flip-flops", f"{members * binary.luts:,} and {members * binary.ffs:,}")
    yield Row("alkaid: Fmax, MHz", f"{binary.fmax_mhz:.1f} at a latency cutoff of {binary.cutoff}")
    yield Row("alkaid: LUTs x µs per answer", f"{members * binary.cost:.1f}")
    ratios = [cost / (members * binary.cost) for cost in costs]
    yield Row("bitquorum's cost over alkaid's", spread(ratios, ".2f"), "3 or less", median(ratios) <= 3)
