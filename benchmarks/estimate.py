"""The LUT estimate against nextpnr's packed count, on designs other than the one that its terms were read from."""

from collections.abc import Iterator

from benchmarks.common import Row, built
from benchmarks.dense import DENSE
from bitquorum.flow.synth import packed_luts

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
}  # fmt: skip


def measure() -> Iterator[Row]:
    for k, (title, (source, changes)) in enumerate(DESIGNS.items()):
        build = built(f"estimate-{k}", source, changes)
        guess, luts = build.report.estimate.luts, packed_luts(build)
        yield Row(
            title, f"{guess:,} for {luts:,}: {guess / luts - 1:+.1%}", "within 15%", abs(guess / luts - 1) <= 0.15
        )
