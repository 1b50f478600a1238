"""Table neurons: accuracy, LUTs, and LUTs x time per answer."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

from benchmarks.common import PLACER_SEEDS, Row, over_seeds, routed, spread
from benchmarks.mnist import pooled_build
from benchmarks.tables import default_build
from bitquorum.flow.build import Build
from bitquorum.flow.cosim import cosim

ALONE = {"network.neuron": "table", "ensemble.members": 1, "ensemble.review_share": 0, "stream.length": 1}
PENDIGITS = ALONE | {"data.bits": 4, "network.hidden": [320]}
LANDSAT = ALONE | {"data.bits": 4, "network.hidden": [384], "train.input_noise": 0.11}
MNIST = ALONE | {"data.bits": 2, "network.hidden": [1000]}
MNIST_IN_FOUR = MNIST | {
    "network.hidden": [1200],
    "stream.length": 4,
    "train.input_noise": 0.12,
    "ensemble.scores": False,
}


def _row(
    what: str,
    builds: list[Build],
    least_accuracy: float,
    *,
    most_cost: float = 0,
    most_luts: int = 0,
    clock_mhz: int = 350,
) -> Row:
    """The first build is routed: with three placer seeds if its speed is judged, and with one otherwise."""
    build, placed = builds[0], []
    for seed in PLACER_SEEDS if most_cost else PLACER_SEEDS[:1]:
        with build.locked():
            build.configure({"fpga.seed": seed, "fpga.clock_mhz": clock_mhz})
        placed.append(routed(build))
    assert not cosim(build).mismatches
    right, rates = [each.report.accuracy.test for each in builds], [each.timing.fmax_mhz for each in placed]
    luts, clocks = placed[0].resources.luts, placed[0].latency.mean_interval_clocks
    cost = luts * clocks / median(rates)
    beside = {
        "LUTs": f"{luts:,}",
        "Estimate": f"{placed[0].estimate.luts / luts - 1:+.0%}",
        "MHz": spread(rates, ".0f"),
        "Clocks": f"{clocks:.0f}",
        "LUTs x µs": f"{cost:.1f}",
    }
    target = f"{least_accuracy:.1%} " + (f"at {most_cost}" if most_cost else f"in {most_luts:,} LUTs")
    is_cheap = cost <= most_cost if most_cost else luts <= most_luts
    return Row(what, spread(right, ".2%", mean), target, mean(right) >= least_accuracy and is_cheap, beside)


def measure(data: Path) -> Iterator[Row]:
    yield _row("`instant`", over_seeds("instant", "instant"), 0.973, most_cost=4.5)
    yield _row("`tiny`", over_seeds("tiny", "tiny"), 0.97, most_luts=700)
    quorum = over_seeds("quorum", "quorum")
    yield _row("`quorum`", quorum, 0.978, most_luts=3200)
    scores = [each.report.accuracy for each in quorum]
    caught = 1 - sum((1 - each.unflagged) * (1 - each.review) for each in scores) / sum(
        1 - each.test for each in scores
    )
    yield Row("Its wrong answers that are flagged", f"{caught:.0%}", "50% or more", caught >= 0.5)
    yield _row("pendigits", [default_build(data, "pendigits", "-table", PENDIGITS)], 0.967, most_cost=4)
    yield _row("Landsat", [default_build(data, "Landsat", "-table", LANDSAT)], 0.893, most_cost=5)
    # A large design that is asked for far more than it can reach takes very long to route.
    one, four = pooled_build(data, "mnist-table", MNIST), pooled_build(data, "mnist-four", MNIST_IN_FOUR)
    yield _row("MNIST 14 x 14", [one], 0.968, most_cost=17, clock_mhz=250)
    yield _row("MNIST 14 x 14, four ticks", [four], 0.974, most_luts=4000, clock_mhz=200)
