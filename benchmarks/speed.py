"""How long the tools take, and in how much memory. Run it on an idle machine."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sc_neurocore import VectorizedSCLayer
from threadpoolctl import threadpool_limits

from benchmarks.common import Row, built, command
from bitquorum import process
from bitquorum.data import decode
from bitquorum.model.ensemble import Model


def _rate(work, inferences: int) -> float:
    """The best of three."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return inferences / min(times)


def measure() -> Iterator[Row]:
    build = built("reference-0", "reference")
    model, codes = Model(build.trained.ensemble), np.resize(build.held_out.codes, (100_000, 50))
    first, second = (VectorizedSCLayer(n_inputs=a, n_neurons=b, length=256) for a, b in ((50, 64), (64, 10)))
    with threadpool_limits(1):
        ours = _rate(lambda: model.answer(codes[:10_000]), 5 * 10_000)
        theirs = _rate(
            lambda: [second.forward(np.clip(first.forward(row / 16) / 50, 0, 1)) for row in codes[:1000]], 1000
        )
    yield Row("Model: member inferences per second", f"{ours:,.0f}")
    yield Row("sc-neurocore's `VectorizedSCLayer`: the same", f"{theirs:,.0f}")
    yield Row("Their ratio", f"{ours / theirs:.1f}", "20 or more", ours >= 20 * theirs)

    with TemporaryDirectory() as name:
        folder, table = Path(name), build.trained.table
        seconds, megabytes = command(folder, "train", "reference")
        yield Row(
            "`train reference`", f"{seconds:.0f} s, {megabytes:.0f} MB", "60 s, 1 GB", seconds < 60 and megabytes < 1000
        )
        rows = pd.DataFrame(decode(codes, table).round(1), columns=[each.column for each in table.inputs])
        rows.to_csv(folder / "rows.csv", index=False)
        seconds, megabytes = command(folder, "predict", "build/reference", "rows.csv")
        yield Row("`predict`, 100,000 rows", f"{seconds:.0f} s, {megabytes:.0f} MB", "500 MB", megabytes < 500)
        for compiled in (process.cache() / "simulations").glob("*"):
            compiled.unlink()
        seconds, _ = command(folder, "cosim", "build/reference")
        yield Row("`cosim` of all its held-out rows, build included", f"{seconds:.0f} s", "120 s", seconds < 120)
        seconds, _ = command(folder, "run")
        yield Row("`run digits`, tools already installed", f"{seconds:.0f} s", "240 s", seconds < 240)
        seconds = min(command(folder, "--help")[0] for _ in range(3))
        yield Row("`--help`", f"{seconds:.2f} s", "0.5 s", seconds < 0.5)
