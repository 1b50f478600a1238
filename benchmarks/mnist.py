"""MNIST, pooled to 14 x 14."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import BUILDS, Row, built, routed
from benchmarks.contest import pooled_mnist
from bitquorum.flow.cosim import cosim
from bitquorum.flow.store.build import Build

SETTINGS = {
    "data.encode": "host",
    "data.bits": 4,
    "network.hidden": [96],
    "network.fan_in": [20, 40],
    "ensemble.members": 3,
    "train.input_noise": 0.2,
    "stream.length": 256,
    "stream.source": "lfsr",
}


def pooled_build(data: Path, name: str = "mnist", settings: Mapping[str, Any] = SETTINGS) -> Build:
    BUILDS.mkdir(parents=True, exist_ok=True)
    for part in ("train", "test"):
        pixels, digits = pooled_mnist(data, part)
        np.savez(BUILDS / f"pooled-{part}.npz", x=pixels, y=digits)
    return built(name, BUILDS / "pooled-train.npz", {**settings, "data.test": str(BUILDS / "pooled-test.npz")})


def measure(data: Path) -> Iterator[Row]:
    build = pooled_build(data)
    report = routed(build)
    accuracy, checked = report.accuracy.test, cosim(build)
    yield Row(f"Accuracy on {report.data.held_out_rows:,} images", f"{accuracy:.2%}", "97.0% or more", accuracy >= 0.97)
    yield Row("LUTs and flip-flops", f"{report.resources.luts:,} and {report.resources.ffs:,}")
    yield Row("Fmax, MHz", f"{report.timing.fmax_mhz:.1f}", "100 or more", report.timing.met)
    yield Row("Clocks between answers", f"{report.latency.mean_interval_clocks:.0f}")
    yield Row(f"Mismatches in {checked.samples:,} images", str(checked.mismatches), "0", not checked.mismatches)
    default = built(
        "mnist-default", data / "mnist" / "train.npz", {"data.test": str(data / "mnist" / "test.npz")}
    ).report
    measured = f"{default.accuracy.test:.2%} in an estimated {default.estimate.luts:,} LUTs"
    yield Row("Default settings, from the 28 x 28 images", measured, "97.0% or more", default.accuracy.test >= 0.97)
