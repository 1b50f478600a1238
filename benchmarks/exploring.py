"""A sweep, and a search within a budget."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import BUILDS, Row, command
from bitquorum.flow.store.build import Build

_AXES = ("ensemble.members=1,3,5", "network.hidden=[16],[32],[48],[64]", "stream.length=64,256")


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        seconds, _ = command(Path(name), "sweep", "digits", *(f"--vary={axis}" for axis in _AXES))
    yield Row("24 points of `digits` with 12 sets of weights", f"{seconds:.0f} s", "300 s", seconds < 300)
    BUILDS.mkdir(parents=True, exist_ok=True)
    command(BUILDS, "run", "reference", "--max-luts", 4000, "--out", "budget")
    report = Build.open(BUILDS / "budget").report
    chosen = ", ".join(f"`{key}={value}`" for key, value in report.budget.chosen.items() if value is not None)
    yield Row("`run reference --max-luts 4000` chooses", chosen)
    yield Row("Its LUTs, routed", f"{report.resources.luts:,}", "4,000 or fewer", report.resources.luts <= 4000)
    yield Row("Its accuracy, bit-exact", f"{report.accuracy.test:.2%}", "96% or more", report.accuracy.test >= 0.96)
