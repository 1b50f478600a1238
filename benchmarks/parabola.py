"""A hundred randomly wired members on y = x^2."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.common import IMAGES, Row, built, routed
from bitquorum.data.dataset import load_dataset
from bitquorum.data.encoding import encode
from bitquorum.flow.cosim import cosim
from bitquorum.model.ensemble import Model
from bitquorum.report.plots import bands as plots
from bitquorum.studies.bands import bands
from bitquorum.train.fit import fit


def measure() -> Iterator[Row]:
    build = built("parabola", "parabola")
    trained, x = build.trained, np.linspace(-2, 2, 401)
    study = bands(trained, build.held_out.words, build.held_out.targets, None)
    (IMAGES / "bands.png").write_bytes(plots.bands(study))
    (IMAGES / "member.png").write_bytes(plots.member(study, trained, 0))

    shown = trained.task.columns(Model(trained.ensemble).answer(encode(x[:, None], trained.encoding).words))
    inside, outside = abs(x) <= 1, abs(x) >= 1.5
    error = np.sqrt(np.mean((shown["prediction"] - x**2)[inside] ** 2))
    yield Row("RMS distance of the median from x² on [-1, 1]", f"{error:.3f}", "0.06 or less", error <= 0.06)
    for title, low, high, least in (("Min to max", "min", "max", 3), ("Calibrated band", "low", "high", 1)):
        near, far = ((shown[high] - shown[low])[where].mean() for where in (inside, outside))
        target = f"{least} times as wide" if least > 1 else "wider"
        yield Row(
            f"{title}: width inside, and from 1.5 to 2 out", f"{near:.2f} and {far:.2f}", target, far > least * near
        )
    started = time.perf_counter()
    fit(build.design, trained.encoding, load_dataset(build.design.data, 0).train)
    seconds = time.perf_counter() - started
    yield Row("Training", f"{seconds:.0f} s", "60 s", seconds < 60)
    report, checked = routed(build), cosim(build)
    yield Row(f"Mismatches in {checked.samples} rows", str(checked.mismatches), "0", not checked.mismatches)
    yield Row("LUTs and flip-flops", f"{report.resources.luts:,} and {report.resources.ffs:,}")
    yield Row("Fmax, MHz", f"{report.timing.fmax_mhz:.1f}", "100 or more", report.timing.met)
