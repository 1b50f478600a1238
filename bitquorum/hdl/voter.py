"""From the members' scores to a class."""

from collections.abc import Callable

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.hdl import pipeline
from bitquorum.hdl.pipeline import Delayed, less, register
from bitquorum.hdl.scan import best, during, position, scan
from bitquorum.spec import clocks
from bitquorum.spec.ensemble import RANGE_FRACTION_BITS, Ensemble, Vote


def _times(value: Value, factor: int) -> Value:
    """A product with a constant, from adders: `*` would take a DSP block."""
    terms = [value << bit for bit in range(factor.bit_length()) if factor >> bit & 1]
    return sum(terms[1:], terms[0]) if terms else Const(0, 1)


def _higher(a: Value, b: Value) -> Value:
    return Mux(less(a, b), b, a)


def _lower(a: Value, b: Value) -> Value:
    return Mux(less(a, b), a, b)


def _extreme(m: Module, values: list[Value], pick: Callable[[Value, Value], Value]) -> Value:
    return pipeline.tree(values, lambda a, b: register(m, pick(a, b), "extreme"), lambda a: register(m, a, "extreme"))


class Voter(wiring.Component):
    """Goes through the classes twice after each pulse on `start`: to find each member's choice, then to tally them.

    `scores` and `ticks` are one pass's, and must stay for `clocks.scan_period` clocks less two. `first` says, with
    `start`, that the pass is a row's first. `choices` is valid `chosen_at` clocks after `start`, and `verdict` (class,
    votes, review) `clocks.voter_clocks` after it, for the passes so far. Each is valid for one clock.
    """

    scores: Signal
    ticks: Signal
    start: Signal
    first: Signal
    choices: Signal
    verdict: Signal

    def __init__(self, ensemble: Ensemble, voter: Vote) -> None:
        self._ensemble, self._voter = ensemble, voter
        self.chosen_at = clocks.SCAN + ensemble.outputs
        members = len(ensemble.members)
        super().__init__(
            {
                "scores": In(members * ensemble.outputs * ensemble.score_bits),
                "ticks": In(ensemble.length.bit_length()),
                "start": In(1),
                "first": In(1),
                "choices": Out(members * ensemble.class_bits),
                "verdict": Out(ensemble.class_bits + ensemble.votes.bit_length() + 1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, ensemble, voter = Module(), self._ensemble, self._voter
        classes, members = ensemble.outputs, len(ensemble.members)
        start = Delayed(m, self.start, "start", reset=True)
        fresh = Delayed(m, self.start & self.first, "fresh", reset=True)
        tally_at = clocks.SCAN + clocks.tally_clocks(ensemble)

        def tally(value: Value, at: int, bits: int, name: str, merge: Callable[[Value, Value], Value]) -> Value:
            """Bring a value for each class, of which the first is valid `at`, to `tally_at`, merged over passes."""
            value = Delayed(m, value, name)[tally_at - 1 - at]
            if ensemble.passes == 1:
                return register(m, value, name, bits)
            ring = Signal(classes * bits, reset_less=True, name=f"{name}_ring")
            merged = Mux(during(m, fresh, tally_at - 1, classes, "afresh"), value, merge(value, ring[:bits]))
            with m.If(during(m, start, tally_at - 1, classes, "turning")):
                m.d.sync += ring.eq(Cat(ring[bits:], merged))
            return ring[-bits:]

        held = [self.scores.word_select(i, ensemble.score_bits) for i in range(members * classes)]
        scores = [scan(m, held[i * classes : (i + 1) * classes], start, f"score{i}") for i in range(members)]
        scanned = position(m, start, clocks.SCAN, ensemble.class_bits, "scanned")
        choices = [best(m, score, scanned, start[clocks.SCAN - 1], f"choice{i}")[1] for i, score in enumerate(scores)]
        m.d.comb += self.choices.eq(Cat(choices))

        kept = Signal.like(self.choices, reset_less=True)
        with m.If(start[self.chosen_at]):
            m.d.sync += kept.eq(self.choices)
        asked = position(m, start, self.chosen_at + 1, ensemble.class_bits, "asked")
        ayes = register(m, Cat(kept.word_select(i, ensemble.class_bits) == asked for i in range(members)), "ayes")
        counted_at = self.chosen_at + 2 + clocks.count(members)
        votes = tally(
            pipeline.count(m, list(ayes), "votes"), counted_at, ensemble.votes.bit_length(), "votes", Value.__add__
        )

        terms = [
            (register(m, _times(score, weight), "term"), weight * ensemble.top_score)
            for score, weight in zip(scores, voter.weights, strict=True)
        ]
        summed_at = clocks.SCAN + 1 + clocks.tree(members)
        total_bits = (ensemble.passes * sum(top for _, top in terms)).bit_length()
        total = tally(pipeline.add(m, terms, "total"), summed_at, total_bits, "total", Value.__add__)

        review = (
            pipeline.table(votes, 1, lambda n: n < voter.review_votes)
            if len(votes) <= 5
            else votes < voter.review_votes
        )
        if voter.review_range is not None:
            high, low = (
                tally(_extreme(m, scores, pick), summed_at - 1, ensemble.score_bits, name, pick)
                for name, pick in (("high", _higher), ("low", _lower))
            )
            ticks = self.ticks if ensemble.early_stop else Const(ensemble.length)
            limit = register(m, _times(ticks, voter.review_range) >> RANGE_FRACTION_BITS, "limit")
            review |= high - low > Delayed(m, limit, "limit")[tally_at - 1]

        # A lone vote needs no sum to settle it. Otherwise the first class must win even with a total of 0.
        key = votes if ensemble.votes == 1 else Cat(total, votes if voter.majority else 1)
        candidate = Cat(position(m, start, tally_at, ensemble.class_bits, "candidate"), votes, review)
        m.d.comb += self.verdict.eq(best(m, key, candidate, start[tally_at - 1], "winner")[1])
        return m
