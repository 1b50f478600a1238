"""`run --max-luts 1000`, with no other setting."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import BUILDS, Row, command
from bitquorum.flow.store.build import Build

LEAST_ACCURACY = {"spambase": 0.94, "shuttle": 0.993, "segment": 0.96}


def measure(data: Path) -> Iterator[Row]:
    BUILDS.mkdir(parents=True, exist_ok=True)
    for name, least in LEAST_ACCURACY.items():
        train, test = ((data / "suite" / f"{name}.{part}.csv").resolve() for part in ("train", "test"))
        command(BUILDS, "run", train, "--set", f"data.test={test}", "--max-luts", 1000, "--out", f"{name}-1000")
        build = Build.open(BUILDS / f"{name}-1000")
        accuracy, cells, design = build.report.accuracy.test, build.report.resources.cells, build.design
        network = f"{design.ensemble.members} x {design.network.hidden[0]} ({design.network.neuron})"
        beside = {"Cells": f"{cells:,}", "Chosen": network, "Ticks": str(design.stream.length)}
        yield Row(name, f"{accuracy:.2%}", f"{least:.1%} or more", accuracy >= least and cells <= 1000, beside)
