"""One trained member in parallel binary arithmetic, by alkaid, through the same tools for the same part."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from alkaid.codegen import RTLModel
from alkaid.trace import FVArrayInput, HWConfig, trace
from alkaid.trace.ops import quantize, relu

from benchmarks.common import OUT_OF_REACH_MHZ
from bitquorum.flow.build import Build
from bitquorum.model.lanes import exact
from bitquorum.spec.lanes.member import LaneMember
from bitquorum.synth import ecp5

_CUTOFFS = (0.25, 0.5, 1)
"""alkaid's latency cutoff, in adder levels between registers. Larger ones are slower and save no LUTs."""


@dataclass(frozen=True)
class Binary:
    accuracy: float
    hidden_bits: int
    cutoff: float
    luts: int
    ffs: int
    fmax_mhz: float

    @property
    def cost(self) -> float:
        """LUTs x microseconds for each answer. It answers every clock."""
        return self.luts / self.fmax_mhz


def _logic(member: LaneMember, hidden_bits: int):
    """The member's scores. alkaid is not charged for picking a class or for a handshake."""
    given = FVArrayInput((member.inputs,), HWConfig(1, -1, -1))
    values, start = quantize(given, 0, 0, member.source.bits), 0
    for layer, span in zip(member.layers, member.spans(), strict=True):
        weights, biases = exact.affine(layer, span.start)
        # Rounding costs nothing when its half step is part of the bias.
        biases = biases / layer.phases + bool(layer.state_bits) * 0.5 ** (hidden_bits + 1)
        values, start = values @ (weights[:, start:].T / layer.phases) + biases, span.start
        if layer.state_bits:
            values = quantize(relu(values), 0, 0, hidden_bits, "SAT", "TRN")
    return trace(given, values, keep_dead_inputs=True)


def _accuracy(build: Build, hidden_bits: int) -> float:
    member, rows = build.trained.ensemble.members[0], build.held_out
    scores = _logic(member, hidden_bits).predict(rows.codes / 2**member.source.bits)
    return float(np.mean(scores.argmax(axis=1) == rows.targets))


def _routed(member: LaneMember, hidden_bits: int, cutoff: float) -> tuple[int, int, float]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        RTLModel(
            _logic(member, hidden_bits), folder / "project", "binary", latency_cutoff=cutoff, ternary_fuse=False
        ).write()
        sources = [Path(shutil.copy(path, folder)).name for path in sorted((folder / "project" / "src").rglob("*.v"))]
        ecp5.synthesise(folder, folder / "log", sources, "binary", ecp5.Options())
        resources, timing = ecp5.implement(folder, folder / "log", ecp5.CORE_PART, ecp5.Options(), OUT_OF_REACH_MHZ, 1)
        return resources.luts, resources.ffs, timing.fmax_mhz


def best_binary(builds: list[Build]) -> Binary:
    """The narrowest hidden values that match the stochastic members' mean accuracy, at the best pipelining."""
    wanted = np.mean([build.report.accuracy.members[0] for build in builds])
    for hidden_bits in range(1, 9):
        accuracy = float(np.mean([_accuracy(build, hidden_bits) for build in builds]))
        if accuracy >= wanted:
            break
    member = builds[0].trained.ensemble.members[0]
    tried = [Binary(accuracy, hidden_bits, cutoff, *_routed(member, hidden_bits, cutoff)) for cutoff in _CUTOFFS]
    return min(tried, key=lambda each: each.cost)
