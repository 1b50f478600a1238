"""How long the tools take, and in how much memory. Run it on an idle machine."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sc_neurocore import VectorizedSCLayer
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

from benchmarks.common import Row, built, command
from benchmarks.scale import million_rows
from bitquorum import process
from bitquorum.model.ensemble import Model

_NETWORK = (
    "network.hidden=[32]", "network.fan_in=[12,24]", "network.lanes=[4,7]", "network.state_bits=4", "data.bits=6",
    "stream.length=256", "stream.source=lfsr",
)  # fmt: skip
_LIMITS = {
    "--help": 0.5,
    "train reference": 60,
    "predict build/reference ten.csv": 1.3,
    "report build/reference": 10,
    "cosim build/reference": 120,
    "power build/reference": 120,
}


def _rate(work, inferences: int) -> float:
    """The best of three."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return inferences / min(times)


@contextmanager
def _on_one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        os.sched_setaffinity(0, cores)


def _forget_simulations() -> None:
    for compiled in (process.cache() / "simulations").glob("*"):
        compiled.unlink()


def _times() -> dict[str, float]:
    """Time three commands in an empty folder. The tools are installed, and no simulation is left from before."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        run = partial(command, folder)
        million_rows().to_csv(folder / "rows.csv", index=False)
        million_rows()[:20_000].to_csv(folder / "few.csv", index=False)
        run("train", "few.csv", *(part for each in _NETWORK for part in ("--set", each)))
        run("train", "reference")
        _forget_simulations()
        return {
            "`predict`, a million rows": run("predict", "build/few", "rows.csv")[0],
            "`verilog` on `reference`": run("verilog", "build/reference")[0],
            "A warm `make run`": run("run", "digits")[0],
        }


def _large_commands() -> Iterator[Row]:
    best = pd.DataFrame([_times() for _ in range(3)]).min()
    for (what, seconds), most in zip(best.items(), (21, 4.7, 47), strict=True):
        yield Row(what, f"{seconds:.1f} s", f"{most} s", seconds < most)


def _other_commands() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        load_digits(as_frame=True).frame[:10].to_csv(folder / "ten.csv", index=False)
        _forget_simulations()
        for arguments, most in _LIMITS.items():
            seconds, megabytes = command(folder, *arguments.split())
            yield Row(f"`{arguments}`", f"{seconds:.1f} s, {megabytes:.0f} MB", f"{most} s", seconds < most)


def measure() -> Iterator[Row]:
    build = built("reference-0", "reference")
    model, codes = Model(build.trained.ensemble), np.resize(build.held_out.words, (100_000, 50))
    first, second = (VectorizedSCLayer(n_inputs=a, n_neurons=b, length=256) for a, b in ((50, 64), (64, 10)))
    with _on_one_core():
        ours = _rate(lambda: model.answer(codes[:10_000]), 5 * 10_000)
        theirs = _rate(
            lambda: [second.forward(np.clip(first.forward(row / 16) / 50, 0, 1)) for row in codes[:1000]], 1000
        )
    yield Row("Model: member inferences per second", f"{ours:,.0f}")
    yield Row("sc-neurocore's `VectorizedSCLayer`: the same", f"{theirs:,.0f}")
    yield Row("Their ratio", f"{ours / theirs:.1f}", "50 or more", ours >= 50 * theirs)
    yield from _large_commands()
    yield from _other_commands()
