"""Decision trees as a circuit that answers in every clock, after TreeLUT (Khataei and Bazargan, FPGA 2025).

Equal comparators are shared, and each compares with the roundest word that splits the training rows alike. A tree picks
a small integer, adders sum those, and the highest sum names the class. There are as few registers as in our own cores.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator
from numpy.typing import NDArray

from bitquorum import process
from bitquorum.circuit.pace import Pace
from bitquorum.circuit.stages.thresholds import Thresholds
from bitquorum.fpga.families import DEVICES, family_of
from bitquorum.fpga.toolchain import Toolchain
from bitquorum.hdl.logic import pipeline
from bitquorum.hdl.stages.thresholds import comparisons
from bitquorum.hdl.verilog import convert
from bitquorum.settings.design import DEFAULT_PART

_EVERY_THIRD = Pace(unregistered=tuple(step for step in range(99) if step % 3 != 2))
_MOST_LOGIC_BITS = 4
"""Leaves up to this wide are added in plain logic, and wider ones in carry chains. Each is the smaller there."""
_CHECKED_ROWS = 40


class Node(NamedTuple):
    """A row goes to `high` if its input is at least `bound`."""

    input: int
    bound: int
    low: "Tree"
    high: "Tree"


Tree = Node | int


def nodes(tree: Tree) -> Iterator[Node]:
    if isinstance(tree, Node):
        yield from (tree, *nodes(tree.low), *nodes(tree.high))


def top(tree: Tree) -> int:
    return max(top(tree.low), top(tree.high)) if isinstance(tree, Node) else tree


def leaves_at(tree: Tree, words: NDArray[Any]) -> NDArray[np.int64]:
    if not isinstance(tree, Node):
        return np.full(len(words), tree)
    return np.where(words[:, tree.input] >= tree.bound, leaves_at(tree.high, words), leaves_at(tree.low, words))


@dataclass(frozen=True, eq=False)
class Forest:
    """Sums of trees, each with a bias. The answer is the highest of several, or a lone sum, or its reaching `bound`."""

    widths: list[int]
    sums: list[list[Tree]]
    biases: list[int]
    bound: int | None = None

    @property
    def thresholds(self) -> list[Thresholds]:
        every = [node for trees in self.sums for tree in trees for node in nodes(tree)]
        return [
            Thresholds.of(bits, (node.bound for node in every if node.input == k)) for k, bits in enumerate(self.widths)
        ]

    @property
    def estimate(self) -> float:
        """A guess at the LUTs, which orders a series."""
        each = (top(tree).bit_length() * (len(list(nodes(tree))) / 3 + 1.5) for trees in self.sums for tree in trees)
        return sum(each) + sum(own.luts for own in self.thresholds)

    def answers(self, words: NDArray[Any]) -> NDArray[np.int64]:
        totals = np.array(
            [
                sum((leaves_at(tree, words) for tree in trees), np.full(len(words), bias))
                for trees, bias in zip(self.sums, self.biases, strict=True)
            ]
        )
        if self.bound is not None:
            return (totals[0] >= self.bound).astype(np.int64)
        return totals.argmax(axis=0) if len(totals) > 1 else totals[0]


class ForestCircuit(wiring.Component):
    def __init__(self, forest: Forest) -> None:
        self._forest = forest
        most = sum(map(top, forest.sums[0])) if len(forest.sums) == 1 else len(forest.sums) - 1
        super().__init__(
            {"row": In(sum(forest.widths)), "answer": Out(1 if forest.bound is not None else most.bit_length())}
        )

    def elaborate(self, platform: object) -> Module:
        m, forest = Module(), self._forest
        row, starts = pipeline.register(m, self.row, "row"), np.cumsum([0, *forest.widths]).tolist()
        words = [row[start : start + bits] for start, bits in zip(starts, forest.widths, strict=False)]
        tests = [comparisons(m, own, word) for own, word in zip(forest.thresholds, words, strict=True)]
        reaches = cache(lambda number, bound: pipeline.wire(m, tests[number](bound), "reaches"))

        def picked(tree: Tree, bits: int) -> Value:
            if not isinstance(tree, Node):
                return Const(tree, bits)
            return Mux(reaches(tree.input, tree.bound), picked(tree.high, bits), picked(tree.low, bits))

        def total(trees: list[Tree], bias: int) -> Value:
            terms = [
                pipeline.Term(pipeline.register(m, picked(tree, top(tree).bit_length()), "leaf"), top(tree))
                for tree in trees
                if top(tree)
            ]
            terms += [pipeline.Term(Const(bias), bias)] if bias or not terms else []
            if len(terms) == 1 or max(map(top, trees)).bit_length() > _MOST_LOGIC_BITS:
                return pipeline.add(m, terms, "sum", _EVERY_THIRD)
            bits, places = zip(*((bit, place) for term in terms for place, bit in enumerate(term.value)), strict=True)
            return pipeline.add_bits(m, bits, list(places), "sum", _EVERY_THIRD)

        totals = [total(*own) for own in zip(forest.sums, forest.biases, strict=True)]
        entrants, width = [], max(map(len, totals))
        for number, value in enumerate(totals):
            entrants.append(Cat(Const(number, len(self.answer)), key := Signal(width)))
            m.d.comb += key.eq(value)

        def match(a: Value, b: Value) -> Value:
            first = pipeline.wire(m, pipeline.exceeds(b[-width:], a[-width:]), "upset")
            return Mux(first, b, a)

        while len(entrants) > 1:
            pairs = (entrants[start : start + 2] for start in range(0, len(entrants), 2))
            entrants = [pipeline.register(m, match(*pair) if len(pair) == 2 else pair[0], "best") for pair in pairs]
        answer = entrants[0] if len(totals) > 1 else totals[0]
        m.d.sync += self.answer.eq(answer if forest.bound is None else pipeline.at_least(answer, forest.bound))
        return m


def _check(forest: Forest, words: NDArray[Any]) -> None:
    """Hold each row until its answer has come through, and compare that with the integer model's."""
    circuit, starts = ForestCircuit(forest), np.cumsum([0, *forest.widths]).tolist()

    async def bench(context: Any) -> None:
        for row, expected in zip(words.tolist(), forest.answers(words).tolist(), strict=True):
            context.set(circuit.row, sum(word << start for word, start in zip(row, starts, strict=False)))
            await context.tick().repeat(16)
            assert context.get(circuit.answer) == expected

    simulator = Simulator(circuit)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def verilog_cells(verilog: str, top_module: str) -> int:
    """Count a design's cells with our own tools and options."""
    toolchain = Toolchain(family_of(DEFAULT_PART), DEVICES[DEFAULT_PART])
    with process.scratch() as name:
        folder = Path(name)
        (folder / "peer.v").write_text(verilog)
        toolchain.synthesise(folder, folder / "log", ["peer.v"], top_module)
        return toolchain.pack(folder, folder / "log").cells


def routed_verilog(verilog: str, top_module: str) -> tuple[int, float]:
    """Return a design's cells, and its clock rate when it is routed as a core for signals is."""
    toolchain = Toolchain(family_of(DEFAULT_PART), DEVICES[DEFAULT_PART], tries_quickly=False)
    with process.scratch() as name:
        folder = Path(name)
        (folder / "peer.v").write_text(verilog)
        toolchain.synthesise(folder, folder / "log", ["peer.v"], top_module)
        resources, timing = toolchain.implement(folder, folder / "log", 100, 1)
        return resources.cells, timing.fmax_mhz


def cells(forest: Forest, words: NDArray[Any]) -> int:
    """Check a forest's circuit on some rows, and count its cells."""
    _check(forest, words[:_CHECKED_ROWS])
    return verilog_cells(convert(ForestCircuit(forest), "forest"), "forest")
