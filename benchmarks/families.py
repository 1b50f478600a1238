"""The same designs on each family of FPGAs."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import Row, built, routed
from benchmarks.signals import sets, trained
from bitquorum.flow.cosim import cosim
from bitquorum.flow.store.build import Build
from bitquorum.settings.design import usual_clock_mhz

PARTS = "85k", "up5k", "hx8k", "gw1nr-9"
_SMALL_CELLS, _SMALL_ICE40_CELLS = 800, 1200


def _row(design: str, build: Build) -> Row:
    report, part = routed(build), build.design.fpga.part
    cells, error = report.resources.cells, report.estimate.cells / report.resources.cells - 1
    mismatches = cosim(build, 100, netlist=True).mismatches
    beside = {
        "LUTs, flip-flops, RAMs": f"{report.resources.luts:,}, {report.resources.ffs:,}, {report.resources.brams}",
        "Estimate": f"{error:+.0%}",
        "MHz": f"{report.timing.fmax_mhz:.0f}",
        "Accuracy": f"{report.accuracy.test:.1%}",
        "Netlist's mismatches": str(mismatches),
    }
    is_met = report.timing.met and abs(error) <= 0.15 and not mismatches
    is_met &= not build.trained.ensemble.signal or cells <= _SMALL_ICE40_CELLS
    target = f"{report.timing.target_mhz:g} MHz, estimated within 15%"
    return Row(f"{design} on `{part}`", f"{cells:,} cells", target, is_met, beside)


def measure(data: Path) -> Iterator[Row]:
    for design in ("instant", "tiny"):
        for part in PARTS:
            changes = {"fpga.part": part, "fpga.clock_mhz": usual_clock_mhz(part)}
            yield _row(f"`{design}`", built(f"{design}-{part}", design, changes))
    source, changes = sets(data)["activity"]
    for part in PARTS:
        budget = _SMALL_ICE40_CELLS if part in ("up5k", "hx8k") else _SMALL_CELLS
        name, own = (f"activity-{part}", {"fpga.part": part}) if part != "85k" else ("activity-800-0", {"seed": 0})
        yield _row(f"activity in {budget:,}", trained(name, source, changes | own, "--max-luts", budget)[0])
