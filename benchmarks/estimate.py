"""The estimate of cells against nextpnr's packed count, on designs other than the one that its terms were read from."""

from collections.abc import Iterator

from benchmarks.common import Row, built
from benchmarks.dense import DENSE
from bitquorum.flow.synth import packed

DESIGNS = {
    "`fast`": ("fast", {"seed": 7}),
    "`digits`": ("digits", {"seed": 7}),
    "`digits`, weighted, four passes, dropout": (
        "digits", {"ensemble.combine": "weighted", "ensemble.passes": 4, "network.dropout": 0.25},
    ),
    "`digits`, three hidden layers, 8-bit inputs, early stop": (
        "digits",
        {"network.hidden": [32, 24, 16], "network.fan_in": 12, "network.lanes": 5, "data.bits": 8,
         "stream.early_stop": 0.02},
    ),
    "`parabola`, 20 members": ("parabola", {"ensemble.members": 20, "stream.source": "lfsr"}),
    "`reference`, dense, seven members": ("reference", DENSE | {"ensemble.members": 7}),
    "`quorum`, three members, four ticks": ("quorum", {"seed": 7, "ensemble.members": 3, "stream.length": 4}),
    "`instant`, three members, 300 MHz": ("instant", {"seed": 7, "ensemble.members": 3, "fpga.clock_mhz": 300}),
    "`instant`, no backpressure": ("instant", {"seed": 7, "fpga.backpressure": False}),
    "`digits`, from words": ("digits", {"seed": 7, "data.encode": "core"}),
    "`tiny`, from 12-bit words": ("tiny", {"seed": 7, "data.encode": "core", "data.words": "s12"}),
    "`stdp`, two members of 32, from words": (
        "stdp", {"seed": 7, "data.encode": "core", "ensemble.members": 2, "network.hidden": [32]},
    ),
    "The parabola's rows, three members of tables": (
        "instant",
        {"data.builtin": "parabola", "data.words": None, "data.bits": 8, "network.hidden": [64], "ensemble.members": 3},
    ),
}  # fmt: skip


def measure() -> Iterator[Row]:
    for k, (title, (source, changes)) in enumerate(DESIGNS.items()):
        build = built(f"estimate-{k}", source, changes)
        guess, counted = build.report.estimate, packed(build)
        cells, luts = (
            f"{ours:,} for {theirs:,}: {ours / theirs - 1:+.1%}"
            for ours, theirs in ((guess.cells, counted.cells), (guess.luts, counted.luts))
        )
        yield Row(title, cells, "within 15%", abs(guess.cells / counted.cells - 1) <= 0.15, {"LUTs": luts})
