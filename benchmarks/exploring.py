"""A sweep, and a search within a budget."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import Row, command
from bitquorum.flow.store.build import Build
from bitquorum.search.walk import in_words

_AXES = ("ensemble.members=1,3,5", "network.hidden=[16],[32],[48],[64]", "stream.length=64,256")


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        seconds, _ = command(Path(name), "sweep", "digits", *(f"--vary={axis}" for axis in _AXES))
    yield Row("24 points of `digits` with 12 sets of weights", f"{seconds:.0f} s", "300 s", seconds < 300)
    with TemporaryDirectory() as name:
        seconds, _ = command(Path(name), "run", "reference", "--max-luts", 5500)
        report = Build.open(Path(name) / "build" / "reference").report
    yield Row("`run reference --max-luts 5500`", f"{seconds:.0f} s", "180 s", seconds < 180)
    yield Row("It chooses", in_words(report.budget.chosen))
    yield Row("Its cells, routed", f"{report.resources.cells:,}", "5,500 or fewer", report.resources.cells <= 5500)
    yield Row("Its accuracy, bit-exact", f"{report.accuracy.test:.2%}", "96% or more", report.accuracy.test >= 0.96)
