"""A 784-75-75-10 network from ONNX, on MNIST."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import BUILDS, Row, command
from bitquorum.flow.build import Build
from bitquorum.flow.cosim import cosim
from bitquorum.flow.synth import packed_luts
from bitquorum.spec.device import DEVICE


def measure(data: Path) -> Iterator[Row]:
    rows, folder = data.resolve() / "mnist", BUILDS / "imported"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.json").unlink(missing_ok=True)  # Or a second run would time a step that is up to date.
    settings = ["--set", f"data.test={rows / 'test.npz'}", "--set", "data.scale=1/255", "--out", folder]
    seconds, megabytes = command(
        folder, "import", data.resolve() / "onnx" / "omlt_gemm.onnx", "--data", rows / "train.npz", *settings
    )
    build = Build.open(folder)
    for stage in build.report.conversion.stages:
        yield Row(
            f"Accuracy, {stage.name}",
            f"{stage.score:.2%}",
            *(("96.3% or more", stage.score >= 0.963) * (stage.name == "bit-exact")),
        )
    yield Row(
        "Time and memory", f"{seconds:.0f} s, {megabytes:,.0f} MB", "600 s, 4 GB", seconds < 600 and megabytes < 4000
    )
    luts, checked = packed_luts(build), cosim(build)
    yield Row("LUTs, packed", f"{luts:,}", f"{DEVICE.luts:,} or fewer", luts <= DEVICE.luts)
    yield Row(f"Mismatches in {checked.samples:,} images", str(checked.mismatches), "0", not checked.mismatches)
