"""Answers to a user's rows, from the model or the simulated core."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum import progress
from bitquorum.data import Rows
from bitquorum.flow.build import Build
from bitquorum.flow.cosim import core_circuit
from bitquorum.model.ensemble import Model
from bitquorum.protocol import readout
from bitquorum.protocol.words import Answers
from bitquorum.sim import cosim
from bitquorum.sim.runner import compiled
from bitquorum.spec.trained import Trained
from bitquorum.toolchain import simulators

_RTL_BATCH = 2000


def on_model(build: Build, codes: NDArray[np.uint16]) -> Iterator[Answers]:
    return Model(build.trained.ensemble).batches(codes)


def on_rtl(build: Build, codes: NDArray[np.uint16], simulator: simulators.Name | None = None) -> Iterator[Answers]:
    with compiled(core_circuit(build), simulators.simulator(simulator)) as simulation:
        for start in range(0, len(codes), _RTL_BATCH):
            yield cosim.answer(simulation, build.trained.ensemble, codes[start : start + _RTL_BATCH])


def predictions(trained: Trained, rows: Rows, batches: Iterable[Answers]) -> pd.DataFrame:
    """One line for each row, in order. Only these columns are kept from each batch, not its scores."""
    frames = []
    with progress.task(f"Answering {len(rows):,} rows", len(rows)) as advance:
        for answers in batches:
            frames.append(pd.DataFrame(readout.columns(trained, answers)))
            advance(len(frames[-1]))
    return pd.concat(frames, ignore_index=True).assign(out_of_range=rows.out_of_range.astype(np.int8))
