"""Circuits of parallel binary arithmetic, written by alkaid and sent through the same tools for the same part.

They answer in every clock, and are not charged for picking a class or for a handshake.
"""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from alkaid.codegen import RTLModel
from alkaid.types import CombLogic

from benchmarks.common import PLACER_SEEDS
from bitquorum.fpga.families import DEVICES, family_of
from bitquorum.fpga.toggles.simulator import Simulator
from bitquorum.fpga.toolchain import Toolchain, mapped_module
from bitquorum.settings.design import DEFAULT_PART

TOP = "binary"
_ASKED_MHZ = 300
_TOOLCHAIN = Toolchain(family_of(DEFAULT_PART), DEVICES[DEFAULT_PART], placer="heap")
"""Wide LUTs, or the other placer, gave these circuits a higher cost."""
_INPUT, _WRAP, _CONSTANT = -1, 3, 5
"""These operations of alkaid's are only wires, and take no time."""


@dataclass(frozen=True)
class Routed:
    """One circuit's size, and its clock rate for each placer seed."""

    luts: int
    ffs: int
    rates: Sequence[float]

    @property
    def cells(self) -> int:
        return max(self.luts, self.ffs)

    @property
    def cost(self) -> float:
        """Cells x microseconds for each answer."""
        return self.cells / median(self.rates)


@dataclass(frozen=True)
class Activity:
    """Figures for each answer, counted as `bitquorum power` counts them."""

    toggles: float
    weighted: float
    flip_flops: int


def write_verilog(logic: CombLogic, folder: Path) -> list[str]:
    """Write the circuit with one operation in each stage, and return the names of its files.

    alkaid's own stages chain a clipping and an adder, which nearly halves the clock rate on this part.
    """
    operations = []
    for each in logic.ops:
        ready = max((operations[k].latency for k in each.input_ids), default=0)
        operations.append(each._replace(latency=ready + (each.opcode not in (_INPUT, _WRAP, _CONSTANT))))
    stages = max(each.latency for each in operations)
    RTLModel(logic._replace(ops=operations), folder / "project", TOP, n_stages=stages, ternary_fuse=False).write()
    return [Path(shutil.copy(path, folder)).name for path in sorted((folder / "project" / "src").rglob("*.v"))]


def route(logic: CombLogic, seeds: Sequence[int] = PLACER_SEEDS) -> Routed:
    with TemporaryDirectory() as name:
        folder, log = Path(name), Path(name) / "log"
        _TOOLCHAIN.synthesise(folder, log, write_verilog(logic, folder), TOP)
        placed = [_TOOLCHAIN.implement(folder, log, _ASKED_MHZ, seed) for seed in seeds]
    resources = placed[0][0]
    return Routed(resources.luts, resources.ffs, tuple(timing.fmax_mhz for _, timing in placed))


def _words(values: np.ndarray, formats: np.ndarray) -> list[int]:
    """Pack rows of fixed-point numbers. `formats` has each one's bits of sign, before the point and after it."""
    widths = formats.sum(axis=0).tolist()
    starts, digits = np.cumsum([0, *widths]).tolist(), np.floor(values * 2.0 ** formats[2]).astype(int).tolist()
    return [
        sum(each % (1 << bits) << at for each, bits, at in zip(row, widths, starts, strict=False)) for row in digits
    ]


def activity(logic: CombLogic, rows: np.ndarray) -> Activity:
    """Run the rows through the mapped netlist, one in each clock, and check that it gives the peer's own answers."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        _TOOLCHAIN.synthesise(folder, folder / "log", write_verilog(logic, folder), TOP)
        simulator = Simulator(_TOOLCHAIN.family, mapped_module(folder, TOP))
    while simulator.tick():
        pass
    simulator.restart_counts()
    rows, seen = np.random.default_rng(0).permutation(rows), []
    for word in _words(rows, np.array(logic.inp_kifs)):
        simulator.tick(model_inp=word)
        seen.append(simulator.read("model_out"))
    while simulator.tick():
        seen.append(simulator.read("model_out"))
    expected = _words(logic.predict(rows), np.array(logic.out_kifs))
    if not any(seen[late : late + len(rows)] == expected for late in range(len(seen))):
        raise RuntimeError("the peer's netlist does not give its answers")
    toggles = simulator.toggles / len(rows)
    return Activity(toggles.sum(), toggles @ simulator.fan_outs, len(simulator.flip_flops))
