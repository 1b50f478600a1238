"""Toggles per answer in the mapped netlist, ours beside HGQ2's."""

from collections.abc import Iterator

from benchmarks import binary, peer
from benchmarks.common import Row, built, over_seeds
from benchmarks.contest import contest
from bitquorum.flow.power import power
from bitquorum.fpga.results import Power


def _beside(weighted: float, edges: float, idle: str, accuracy: float) -> dict[str, str]:
    return {
        "Weighted by fan-out": f"{weighted:,.0f}",
        "Clock edges": f"{edges:,.0f}",
        "Idle": idle,
        "Accuracy": f"{accuracy:.1%}",
    }


def _row(what: str, figures: Power, accuracy: float, most: float | None = None) -> Row:
    toggles, idle = figures.toggles_per_answer, figures.idle_toggles_per_clock
    beside = _beside(figures.weighted_toggles_per_answer, figures.clock_edges_per_answer, f"{idle:g}", accuracy)
    target = "half of the peer's" if most else ""
    return Row(what, f"{toggles:,.0f}", target, not idle and toggles <= (most or toggles), beside)


def measure() -> Iterator[Row]:
    instants = over_seeds("instant", "instant")
    accuracy = sum(build.report.accuracy.test for build in instants) / len(instants)
    digits = contest("digits")
    *_, entry = peer.entries(digits)
    theirs = binary.activity(entry.circuits[0], digits.test.words / 2**digits.bits)
    yield Row(
        "HGQ2 with alkaid",
        f"{theirs.toggles:,.0f}",
        beside=_beside(theirs.weighted, theirs.flip_flops, "", entry.test),
    )
    yield _row("`instant`", power(instants[0]), accuracy, most=theirs.toggles / 2)
    designs = {f"`{name}`": built(f"{name}-0", name) for name in ("tiny", "quorum", "fast", "reference", "stdp")}
    for name in ("quorum", "reference"):
        designs[f"`{name}` with one member"] = built(f"{name}-alone", name, {"ensemble.members": 1})
    for what, build in designs.items():
        yield _row(what, power(build), build.report.accuracy.test)
