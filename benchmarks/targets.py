"""Three regression targets in one core, beside a core for each."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import Row, built
from bitquorum.flow.cosim import cosim
from bitquorum.flow.synth import packed

TARGETS = "u1", "u2", "u3"


def measure(data: Path) -> Iterator[Row]:
    table = data / "cases" / "tables" / "controller.csv"
    shared, apart = built("controller", table, {"data.target": TARGETS}), 0
    for name in TARGETS:
        others = [other for other in TARGETS if other != name]
        alone = built(f"controller-{name}", table, {"data.target": name, "data.ignore": others})
        ours, theirs = shared.report.error.targets[name].rmse, alone.report.error.rmse
        apart += packed(alone).luts
        yield Row(f"{name}: RMSE", f"{ours:.4f}", "20% more at most", ours <= 1.2 * theirs, {"Apart": f"{theirs:.4f}"})
    luts, checked = packed(shared).luts, cosim(shared)
    yield Row("LUTs, packed", f"{luts:,}", "60% at most", luts <= 0.6 * apart, {"Apart": f"{apart:,}"})
    yield Row(f"Mismatches in {checked.samples:,} rows", str(checked.mismatches), "0", not checked.mismatches)
