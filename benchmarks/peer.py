"""Table neurons beside HGQ2 with alkaid, on the same splits, tools and part."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean

import numpy as np
from alkaid.types import CombLogic
from matplotlib.figure import Figure

from benchmarks import binary, hgq2, table_neurons
from benchmarks.common import BUILDS, IMAGES, PLACER_SEEDS, Row, over_seeds, spread
from benchmarks.table_neurons import Point
from bitquorum.data.dataset import Dataset, load_dataset
from bitquorum.flow.store.build import Build
from bitquorum.record import digest
from bitquorum.settings import design_file

_DIGITS = hgq2.Recipe((20,), 4, 0.12, (1e-5, 2e-5, 4e-5, 6e-5, 9e-5, 1.3e-4, 2e-4, 3e-4, 4e-4), 6000, rate=0.01)
RECIPES = {
    "digits": _DIGITS,
    "pendigits": hgq2.Recipe((12,), 5, 0.06, (1e-5, 2e-5, 4e-5, 6e-5), 3000, tables=True),
    "Landsat": hgq2.Recipe((8,), 5, 0.02, (1e-6, 3e-6, 6e-6, 1e-5, 2e-5, 4e-5), 3000, tables=True),
    "MNIST 14 x 14": hgq2.Recipe((64,), 3, 0.08, (1e-6, 3e-6, 6e-6, 1e-5, 1.5e-5, 2e-5, 3e-5, 4e-5, 5e-5), 6000),
}
_ALLOWANCE = 0.01
"""The peer's design may be this much less accurate than ours, and still count as its equal. That leaves room for
whatever better training could gain it."""
_KEPT = BUILDS / "peer"


@dataclass(frozen=True)
class Network:
    """The peer after one cycle of its training: the first split's circuit, and the mean accuracy over the splits."""

    path: Path
    accuracy: float

    @property
    def logic(self) -> CombLogic:
        return CombLogic.load(self.path)

    def routed(self, seeds: tuple[int, ...] = PLACER_SEEDS) -> binary.Routed:
        kept = self.path.with_suffix(f".routed-{len(seeds)}")
        if not kept.exists():
            kept.write_text(json.dumps(asdict(binary.route(self.logic, seeds))))
        return binary.Routed(**json.loads(kept.read_text()))


def _rows(recipe: hgq2.Recipe, build: Build) -> Dataset:
    design = design_file.seen_from(build.design, build.path)
    return load_dataset(design.data.replaced(bits=recipe.input_bits, scaling="linear"), design.seed)


def held_out_inputs(name: str, build: Build) -> np.ndarray:
    """Return the build's held-out rows as the peer takes them."""
    return _rows(RECIPES[name], build).test.words / 2 ** RECIPES[name].input_bits


def _on_split(recipe: hgq2.Recipe, build: Build) -> list[Network]:
    """Train on all of the build's training rows, with evenly spaced codes, and score its held-out rows."""
    design, rows = build.design, _rows(recipe, build)
    train, test = (part.words / 2**recipe.input_bits for part in (rows.train, rows.test))
    name = digest(asdict(recipe), rows.reading.digest, design.seed)[:16]
    paths = [_KEPT / f"{name}-{cycle}.json" for cycle in range(len(recipe.betas))]
    if not paths[-1].exists():
        _KEPT.mkdir(parents=True, exist_ok=True)
        for path, logic in zip(paths, hgq2.series(recipe, train, rows.train.targets, design.seed), strict=True):
            logic.save(path)
    answers = (CombLogic.load(path).predict(test).argmax(axis=1) for path in paths)
    return [Network(path, float(np.mean(each == rows.test.targets))) for path, each in zip(paths, answers, strict=True)]


def networks(name: str, builds: list[Build]) -> list[Network]:
    """Return the peer's series for a data set, from the largest network to the smallest."""
    cycles = zip(*(_on_split(RECIPES[name], build) for build in builds), strict=True)
    return [Network(cycle[0].path, mean(each.accuracy for each in cycle)) for cycle in cycles]


def equal_of(series: list[Network], accuracy: float) -> Network:
    """Pick the smallest network that is about as accurate. If none is, pick the most accurate."""
    wanted = min(accuracy - _ALLOWANCE, max(each.accuracy for each in series))
    return min((each for each in series if each.accuracy >= wanted), key=lambda each: each.logic.cost)


def _in_luts(name: str, example: str, changes: dict) -> Point:
    """Measure an example with a register after every step, and count its LUTs alone, as the peer's are counted."""
    found = table_neurons.point(over_seeds(name, example, changes | {"fpga.clock_mhz": 400}))
    return Point(found.accuracy, found.resources.luts, found.cost * found.resources.luts / found.cells)


def _plot(series: list[Network], equal: Network) -> None:
    routed = [(each, each.routed() if each == equal else each.routed(PLACER_SEEDS[:1])) for each in series]
    theirs = [Point(each.accuracy, circuit.luts, circuit.cost) for each, circuit in routed]
    small, large = (_in_luts(f"instant-of-{size}", "instant", {"network.hidden": [size]}) for size in (120, 400))
    named = {name: _in_luts(f"{name}-fastest", name, {}) for name in ("instant", "tiny", "quorum")}
    lines = {
        "bitquorum, an answer every clock": ([small, named["instant"], large], "o-"),
        "bitquorum, 16 ticks": ([named["tiny"], named["quorum"]], "s"),
        "HGQ2 with alkaid": (theirs, "^-"),
    }
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    titles = {"cells": "LUTs", "cost": "LUTs x µs per answer"}
    for axes, (measure, title) in zip(figure.subplots(1, 2, sharey=True), titles.items(), strict=True):
        for label, (points, style) in lines.items():
            axes.plot([getattr(each, measure) for each in points], [100 * each.accuracy for each in points], style,
                      label=label)  # fmt: skip
        for name, each in named.items():
            axes.annotate(name, (getattr(each, measure), 100 * each.accuracy), (0, 6), textcoords="offset points",
                          ha="center", fontsize="small")  # fmt: skip
        axes.set(xscale="log", xlabel=title)
        axes.set_xticks([500, 1000, 2000, 4000] if measure == "cells" else [2, 5, 10, 20, 50, 100, 200])
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.tick_params(axis="x", which="minor", labelbottom=False)
        axes.margins(0.08)
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("accuracy on digits, %")
    axes.legend(fontsize="small", loc="lower right")
    figure.savefig(IMAGES / "peer.png", dpi=100)


def measure(data: Path) -> Iterator[Row]:
    for name, builds in table_neurons.of_one_tick(data):
        ours, series = table_neurons.point(builds), networks(name, builds)
        equal = equal_of(series, ours.accuracy)
        circuit = equal.routed()
        if name == "digits":
            _plot([each for each in series if each in (*series[1:3], *series[5::3], equal)], equal)
        beside = {
            "Our accuracy": f"{ours.accuracy:.2%}",
            "Its accuracy": f"{equal.accuracy:.2%}",
            "Its LUTs": f"{circuit.luts:,}",
            "Its MHz": spread(circuit.rates, ".0f"),
            "Its LUTs x µs": f"{circuit.cost:.1f}",
        }
        yield Row(name, f"{ours.cost / circuit.cost:.2f}", "0.5 or less", ours.cost <= circuit.cost / 2, beside)
