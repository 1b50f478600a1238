"""The usual way to classify a signal in logic: statistics of each window, which feed boosted trees.

Nothing multiplies, only the statistics that the trees read are built, and there is no handshake and no flag.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator
from numpy.typing import NDArray

from benchmarks.forest import trees
from benchmarks.forest.circuit import Forest, ForestCircuit, nodes
from bitquorum.data.signals.dataset import SignalDataset
from bitquorum.data.signals.examples import LabelledWindows
from bitquorum.data.signals.splits import split
from bitquorum.hdl.logic.pipeline import higher, lower, register
from bitquorum.hdl.stages.delays import Counter
from bitquorum.signals.banks import quiet_bits

KINDS = "mean", "magnitude", "change", "least", "greatest", "range"
"""These are sums of a channel, of its distance from mid-range and of its steps' sizes, and then its extremes."""
_KEPT, _DEPTHS, _ROUNDS, _LEAF_BITS = (6, 9, 12, 18, 36), (2, 3, 4, 6), (3, 5, 12, 32), (2, 3)


@dataclass(frozen=True, eq=False)
class Statistics:
    """Statistic `k` is kind `k % 6` of channel `k // 6`. A window is two strides, and a stride a power of two."""

    dataset: SignalDataset
    stride: int
    dropped: list[int]

    @property
    def bits(self) -> list[int]:
        return [each.port.format.bits - low for each, low in zip(self.dataset.schema.inputs, self.dropped, strict=True)]

    @property
    def widths(self) -> list[int]:
        return [bits + (self.stride.bit_length() if k < 3 else 0) for bits in self.bits for k in range(len(KINDS))]

    def unsigned(self, samples: NDArray[Any]) -> NDArray[np.int64]:
        return (
            samples.astype(np.int64) - [each.port.format.least for each in self.dataset.schema.inputs]
        ) >> self.dropped

    def of(self, samples: NDArray[Any], stops: NDArray[Any]) -> NDArray[np.int64]:
        words, places = self.unsigned(samples), stops[:, None] + np.arange(-2 * self.stride, 0)
        centred, steps = words - (1 << np.array(self.bits) - 1), np.diff(words, axis=0, prepend=0)
        sums = (each[places].sum(axis=1) for each in (words, centred ^ centred >> 63, steps ^ steps >> 63))
        least, greatest = words[places].min(axis=1), words[places].max(axis=1)
        return np.stack([*sums, least, greatest, greatest - least], axis=-1).reshape(len(stops), -1)


class StatisticsCircuit(wiring.Component):
    """Takes a sample in every clock. Synthesis removes the statistics that no tree reads."""

    def __init__(self, statistics: Statistics, forest: Forest) -> None:
        self._statistics, self._trees = statistics, ForestCircuit(forest)
        super().__init__({"sample": In(sum(statistics.bits)), "answer": Out(len(self._trees.answer))})

    def _over_window(self, m: Module, value: Value, is_last: Value, bits: int, start: int, merge: Any) -> Value:
        running, earlier, both = Signal(bits, init=start), Signal(bits, init=start), Signal(bits + 1, reset_less=True)
        now = Signal(bits)
        m.d.comb += now.eq(merge(running, value))
        m.d.sync += running.eq(Mux(is_last, start, now))
        with m.If(is_last):
            m.d.sync += [earlier.eq(now), both.eq(merge(earlier, now))]
        return both

    def elaborate(self, platform: object) -> Module:
        m, statistics, features, start = Module(), self._statistics, [], 0
        m.submodules.trees = self._trees
        is_last = Counter(m, statistics.stride, Const(1), "place").is_last
        is_last = register(m, register(m, is_last, "ends"), "ends")
        for bits in statistics.bits:
            first, word = Signal(bits), Signal(bits)
            m.d.sync += [first.eq(self.sample[start : start + bits]), word.eq(first)]
            step, start, size = first - word, start + bits, Signal(bits)
            m.d.sync += size.eq(step[:-1] ^ step[-1].replicate(bits))
            wide = bits + statistics.stride.bit_length() - 1
            summed = word, word[:-1] ^ (~word[-1]).replicate(bits - 1), size
            features += [self._over_window(m, each, is_last, wide, 0, lambda a, b: a + b) for each in summed]
            least = self._over_window(m, word, is_last, bits, (1 << bits) - 1, lower)[:bits]
            greatest = self._over_window(m, word, is_last, bits, 0, higher)[:bits]
            features += [least, greatest, (greatest - least)[:bits]]
        m.d.comb += [self._trees.row.eq(Cat(features)), self.answer.eq(self._trees.answer)]
        return m


def check(statistics: Statistics, forest: Forest, samples: NDArray[Any]) -> None:
    """Compare the circuit's answers to the start of a recording with the integer model's."""
    circuit, stride, starts = StatisticsCircuit(statistics, forest), statistics.stride, np.cumsum([0, *statistics.bits])
    stops = np.arange(3 * stride, len(samples) - stride, stride)
    expected = dict(zip(stops + stride // 2, forest.answers(statistics.of(samples, stops)), strict=True))

    async def bench(context: Any) -> None:
        for number, row in enumerate(statistics.unsigned(samples).tolist()):
            assert context.get(circuit.answer) == expected.get(number, context.get(circuit.answer))
            context.set(circuit.sample, sum(word << int(start) for word, start in zip(row, starts, strict=False)))
            await context.tick()

    simulator = Simulator(circuit)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


class Design(NamedTuple):
    statistics: Statistics
    forest: Forest
    validation: float
    test: float

    @property
    def estimate(self) -> float:
        read = {node.input for own in self.forest.sums for tree in own for node in nodes(tree)}
        return self.forest.estimate + 3 * sum(self.statistics.widths[number] for number in read)


class _Table(SimpleNamespace):
    __hash__ = object.__hash__


def series(dataset: SignalDataset, seed: int) -> Iterator[Design]:
    """Yield trees of many sizes on the most useful statistics. They are fitted and judged on our own split."""
    window, stride = dataset.found["signal.window"], dataset.found["signal.stride"]
    fitting, validation, _ = split(dataset.train, True, window, 0.15, 5, [seed, 1])
    statistics = Statistics(dataset, stride, quiet_bits(fitting, window))

    def words(rows: LabelledWindows) -> NDArray[np.int64]:
        return statistics.of(rows.words.samples, rows.words.stops)

    def table_of(features: NDArray[np.int64]) -> Any:
        parts = SimpleNamespace(fitting=SimpleNamespace(words=features, targets=fitting.targets))
        return _Table(parts=parts, classes=len(dataset.schema.labels), widths=statistics.widths)

    features, judged = words(fitting), [(words(rows), rows.targets) for rows in (validation, dataset.test)]
    gains = trees.booster(table_of(features), 4, 20).get_score(importance_type="total_gain")
    order = [int(name[1:]) for name in sorted(gains, key=gains.get, reverse=True)]
    for kept in _KEPT:
        table = table_of(features * np.isin(range(features.shape[1]), order[:kept]))
        for depth, rounds, bits in product(_DEPTHS, _ROUNDS, _LEAF_BITS):
            forest = trees.boosted_trees(table, depth, rounds, bits).forest
            yield Design(statistics, forest, *(float(np.mean(forest.answers(x) == y)) for x, y in judged))
