"""The parts of a vote.

They look at one class in each clock, in order, which takes a fraction of the logic of looking at all of them at once.
In each part, `start` pulses in the clock before the first class arrives, and the result for that class follows it
by `latency` clocks. So the latencies of parts in a chain add up.
"""

from collections.abc import Callable, Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.pace import FULL, Pace
from bitquorum.circuit.pipeline import count_clocks, tree_clocks
from bitquorum.circuit.scores import ScoreFormat
from bitquorum.hdl.logic import pipeline
from bitquorum.hdl.logic.layouts import array
from bitquorum.hdl.logic.pipeline import Number, at_least, register, steady
from bitquorum.hdl.vote.scan import best, during, position

Merge = Callable[[Value, Value], Value]


class Choices(wiring.Component):
    """Finds the class of each member's highest score, or the lowest class among equals.

    `choices` is valid for one clock, once all the classes have gone by.
    """

    def __init__(self, sizes: ScoreFormat) -> None:
        self._sizes = sizes
        self.latency = sizes.outputs
        super().__init__(
            {
                "scores": In(array(sizes.bits, sizes.members)),
                "start": In(1),
                "choices": Out(array(sizes.class_bits, sizes.members)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        scanned = position(m, self.start, self._sizes.class_bits, "scanned")
        for member, (score, choice) in enumerate(zip(self.scores, self.choices, strict=True)):
            m.d.comb += choice.eq(best(m, score, scanned, self.start, f"choice{member}").payload)
        return m


class Ballots(wiring.Component):
    """Counts the members that chose each class in turn. `choices` is read in the clock of `start`."""

    def __init__(self, sizes: ScoreFormat) -> None:
        self._sizes = sizes
        self.latency = 2 + count_clocks(sizes.members)
        super().__init__(
            {
                "choices": In(array(sizes.class_bits, sizes.members)),
                "start": In(1),
                "votes": Out(sizes.members.bit_length()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        kept = Signal.like(self.choices, reset_less=True)
        with m.If(self.start):
            m.d.sync += kept.eq(self.choices)
        asked = position(m, self.start, self._sizes.class_bits, "asked")
        ayes = register(m, Cat(choice == asked for choice in kept), "ayes")
        m.d.comb += self.votes.eq(pipeline.count(m, list(ayes), "counted"))
        return m


class WeightedSum(wiring.Component):
    """Adds up the members' scores for a class, each times its member's weight."""

    def __init__(self, sizes: ScoreFormat, weights: Sequence[Number], pace: Pace = FULL) -> None:
        self._weights, self._pace = weights, pace
        self._tops = [sizes.top * (each if isinstance(each, int) else 2 ** len(each) - 1) for each in weights]
        self.latency = 1 + tree_clocks(sizes.members)
        total_bits = sum(self._tops).bit_length()
        super().__init__({"scores": In(array(sizes.bits, sizes.members)), "total": Out(total_bits)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        terms = [
            pipeline.Term(register(m, pipeline.times(score, weight), "term", top.bit_length(), self._pace), top)
            for score, weight, top in zip(self.scores, self._weights, self._tops, strict=True)
        ]
        m.d.comb += self.total.eq(pipeline.add(m, terms, "sum", self._pace.after(1)))
        return m


class Extreme(wiring.Component):
    """Finds the highest or the lowest of the members' scores for a class, as `pick` chooses between two."""

    def __init__(self, sizes: ScoreFormat, pick: Merge, pace: Pace = FULL) -> None:
        self._pick, self._pace = pick, pace
        self.latency = tree_clocks(sizes.members)
        super().__init__({"scores": In(array(sizes.bits, sizes.members)), "extreme": Out(sizes.bits)})

    def elaborate(self, platform: object) -> Module:
        m = Module()

        def keep(score: Value, level: int) -> Value:
            return register(m, score, "picked", pace=self._pace.after(level))

        m.d.comb += self.extreme.eq(pipeline.tree(list(self.scores), self._pick, keep))
        return m


class ClearLeader(wiring.Component):
    """Finds the class with the highest total, and whether that is ahead of every other by `lead` or more.

    `leader` and `is_clear` are valid for one clock, `latency` clocks after the first class. The runner-up is never
    needed: a new leader is clear if it is far enough ahead of the old one, and an old one stays clear while it is far
    enough ahead of each class that comes.
    """

    def __init__(self, sizes: ScoreFormat, bits: int, lead: Number) -> None:
        self._lead = lead
        self.latency = sizes.outputs + 1
        super().__init__({"total": In(bits), "start": In(1), "leader": Out(sizes.class_bits), "is_clear": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        highest = best(m, self.total, position(m, self.start, len(self.leader), "scanned"), self.start, "highest")
        # This is the subtraction by which `best` compares, so synthesis makes only one.
        ahead = register(m, highest.key - self.total, "ahead")
        # For a negative difference, the inverted bits are its size less one.
        overtaken, held = at_least(~ahead[:-1], steady(m, self._lead - 1)), at_least(ahead[:-1], self._lead)
        is_clear = Signal(reset_less=True, name="clear")
        m.d.sync += is_clear.eq(Mux(ahead[-1], overtaken, is_clear & held))
        m.d.comb += [self.leader.eq(register(m, highest.payload, "was_highest")), self.is_clear.eq(is_clear)]
        return m


class OverPasses(wiring.Component):
    """Merges each class's `value` with those of the row's earlier passes.

    `fresh` pulses with `start` for a row's first pass. The merged values wait in a ring that turns once in each pass.
    """

    latency = 1

    def __init__(self, sizes: ScoreFormat, bits: int, merge: Merge) -> None:
        self._sizes, self._merge = sizes, merge
        super().__init__({"value": In(bits), "start": In(1), "fresh": In(1), "merged": Out(bits)})

    def elaborate(self, platform: object) -> Module:
        m, bits, classes = Module(), len(self.value), self._sizes.outputs
        if self._sizes.passes == 1:
            m.d.comb += self.merged.eq(register(m, self.value, "only"))
            return m
        ring = Signal(classes * bits, reset_less=True)
        merged = Mux(during(m, self.fresh, classes, "afresh"), self.value, self._merge(self.value, ring[:bits]))
        with m.If(during(m, self.start, classes, "turning")):
            m.d.sync += ring.eq(Cat(ring[bits:], merged))
        m.d.comb += self.merged.eq(ring[-bits:])
        return m
