"""What the benchmarks share. Their builds stay in build/, so a second run repeats only what has changed."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from bitquorum.errors import CheckError
from bitquorum.flow.store.build import Build
from bitquorum.flow.store.report import Report
from bitquorum.flow.synth import synth
from bitquorum.flow.train import train
from bitquorum.flow.verilog import write_verilog
from bitquorum.settings import design_file

ROOT = Path(__file__).parent.parent
BUILDS, IMAGES = ROOT / "build" / "bench", ROOT / "docs" / "images"
SEEDS, PLACER_SEEDS = range(5), (1, 2, 3)
OUT_OF_REACH_MHZ = 250
"""Speed is measured against a clock just out of reach, since the router stops trying once timing is met."""


@dataclass(frozen=True)
class Row:
    """One figure beside its target. `met` is None where there is no target."""

    what: str
    measured: str
    target: str = ""
    met: bool | None = None
    beside: Mapping[str, str] = field(default_factory=dict)
    """More columns, by their headings."""


def built(name: str, source: str | Path, changes: Mapping[str, Any] | None = None) -> Build:
    return train(*design_file.load(str(source), changes or {}), BUILDS / name)


def over_seeds(
    name: str, source: str | Path, changes: Mapping[str, Any] | None = None, seeds: Iterable[int] = SEEDS
) -> list[Build]:
    return [built(f"{name}-{seed}", source, {**(changes or {}), "seed": seed}) for seed in seeds]


def routed(build: Build) -> Report:
    """The report after routing, whether or not timing was met."""
    write_verilog(build)
    with suppress(CheckError):
        synth(build)
    return build.report


def placements(build: Build, asked_mhz: int = OUT_OF_REACH_MHZ, seeds: Sequence[int] = PLACER_SEEDS) -> list[Report]:
    """Route a copy of the build for each placer seed."""
    reports = []
    for seed in seeds:
        design = design_file.changed(build.design, {"fpga.seed": seed, "fpga.clock_mhz": asked_mhz})
        trained = build.trained.with_design(design)
        copy = Build.create(Path(f"{build.path}-placed-{seed}"), trained, build.held_out, build.report)
        reports.append(routed(copy))
    return reports


def spread(values: Sequence[float], style: str, centre: Any = median) -> str:
    if min(values) == max(values):
        return f"{values[0]:{style}}"
    return f"{centre(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def command(folder: Path, *arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of one command."""
    started = time.perf_counter()
    # A fresh parent, because a child's peak memory starts at its parent's.
    meter = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL); "
    meter += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    line = [sys.executable, "-c", meter, sys.executable, "-m", "bitquorum", *map(str, arguments)]
    kilobytes = subprocess.run(
        line, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True, stdout=subprocess.PIPE
    ).stdout
    return time.perf_counter() - started, int(kilobytes) / 1024
