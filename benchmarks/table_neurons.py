"""Table neurons: accuracy, cells, and cells x time per answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from benchmarks.common import (
    BUILDS,
    OUT_OF_REACH_MHZ,
    PLACER_SEEDS,
    Row,
    command,
    over_seeds,
    placements,
    routed,
    spread,
)
from benchmarks.mnist import pooled_build
from bitquorum.flow.cosim import cosim
from bitquorum.flow.store.build import Build
from bitquorum.fpga.results import Resources
from bitquorum.settings.design import FpgaSettings

MNIST_IN_FOUR = {
    "data.encode": "host",
    "data.bits": 2,
    "network.neuron": "table",
    "network.hidden": [1200],
    "ensemble.members": 1,
    "ensemble.review_share": 0,
    "ensemble.scores": False,
    "stream.length": 4,
    "train.steps": 28_000,
    "train.input_noise": 0.08,
    "fpga.clock_mhz": 225,
}
_MOST_ASKED_MHZ, _LARGE = 300, 2000


@dataclass(frozen=True)
class Point:
    """A design's accuracy, its cells, and its cells x microseconds for each answer."""

    accuracy: float
    cells: int
    cost: float
    rates: Sequence[float] = ()
    resources: Resources | None = None


def point(builds: list[Build], placer_seeds: Sequence[int] = PLACER_SEEDS) -> Point:
    """Take the mean accuracy of the builds, and route the first."""
    report = builds[0].report
    # A large design that is asked for far more than it can reach takes very long to route.
    asked_mhz = _MOST_ASKED_MHZ if report.estimate.luts < _LARGE else OUT_OF_REACH_MHZ
    is_for_speed = report.estimate.luts < _LARGE or builds[0].design.fpga.clock_mhz > FpgaSettings().clock_mhz
    placed = placements(builds[0], asked_mhz, placer_seeds) if is_for_speed else [routed(builds[0])]
    resources, rates = placed[0].resources, [each.timing.fmax_mhz for each in placed]
    cost = resources.cells * report.latency.mean_interval_clocks / median(rates)
    return Point(mean(each.report.accuracy.test for each in builds), resources.cells, cost, rates, resources)


def _row(what: str, builds: list[Build], least_accuracy: float, *, most_cost: float = 0, most_luts: int = 0) -> Row:
    found, report = point(builds), builds[0].report
    assert not cosim(builds[0]).mismatches
    error = report.estimate.cells / found.cells - 1
    beside = {
        "Cells": f"{found.cells:,}",
        "LUTs": f"{found.resources.luts:,}",
        "Flip-flops": f"{found.resources.ffs:,}",
        "Estimate": f"{error:+.1%}",
        "MHz": spread(found.rates, ".0f"),
        "Clocks": f"{report.latency.mean_interval_clocks:.0f}",
        "Cells x µs": f"{found.cost:.1f}",
    }
    target = f"{least_accuracy:.1%} " + (f"at {most_cost}" if most_cost else f"in {most_luts:,} LUTs")
    is_cheap = found.cost <= most_cost if most_cost else found.resources.luts <= most_luts
    is_met = found.accuracy >= least_accuracy and is_cheap and abs(error) <= 0.15
    return Row(what, spread([each.report.accuracy.test for each in builds], ".2%", mean), target, is_met, beside)


def _training(what: str, most_seconds: int, *arguments: object) -> Row:
    with TemporaryDirectory() as folder:
        seconds, megabytes = command(Path(folder), "train", *arguments)
    is_met = seconds < most_seconds and megabytes < 2000
    return Row(f"Training {what}", f"{seconds:.0f} s, {megabytes:,.0f} MB", f"{most_seconds} s, 2 GB", is_met)


def measure(data: Path) -> Iterator[Row]:
    yield _row("`instant`", over_seeds("instant", "instant"), 0.973, most_cost=3.2)
    yield _row("`tiny`", over_seeds("tiny", "tiny"), 0.97, most_luts=700)
    yield _row("MNIST 14 x 14, four ticks", [pooled_build(data, "mnist-four", MNIST_IN_FOUR)], 0.974, most_luts=4000)
    quorum = over_seeds("quorum", "quorum")
    yield _row("`quorum`", quorum, 0.978, most_luts=3200)
    scores = [each.report.accuracy for each in quorum]
    unflagged_and_wrong = sum((1 - each.unflagged) * (1 - each.review) for each in scores)
    caught = 1 - unflagged_and_wrong / sum(1 - each.test for each in scores)
    yield Row("Its wrong answers that are flagged", f"{caught:.0%}", "50% or more", caught >= 0.5)
    yield _training("`quorum`", 30, "quorum")
    yield _training("MNIST, four ticks", 600, BUILDS / "mnist-four" / "design.toml")
