"""From the members' scores to their order statistics."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.hdl import pipeline
from bitquorum.hdl.pipeline import Delayed, less, register
from bitquorum.hdl.scan import best, scan
from bitquorum.spec import clocks
from bitquorum.spec.ensemble import Ensemble, Order


class OrderStatistics(wiring.Component):
    """Takes each score in turn and counts the scores below it, so the logic grows with their number, not its square.

    The statistic of rank k is the highest score that has at most k below it, ties included. `scores` must stay for
    `clocks.scan_period` clocks less one after a pulse on `start`. `verdict` is valid for one clock,
    `clocks.voter_clocks` after the pulse.
    """

    scores: Signal
    start: Signal
    verdict: Signal

    def __init__(self, ensemble: Ensemble) -> None:
        self._votes, self._bits = ensemble.votes, ensemble.score_bits
        self._ranks = Order.ranks(ensemble.votes).values()
        ports = {"scores": In(self._votes * self._bits), "start": In(1), "verdict": Out(len(self._ranks) * self._bits)}
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        start = Delayed(m, self.start, "start", reset=True)
        scores = [self.scores.word_select(i, self._bits) for i in range(self._votes)]
        # The extra clock lets the candidate cross the chip to every comparator.
        candidate = Delayed(m, scan(m, scores, start, "scanned"), "candidate")
        lower = register(m, Cat(less(score, candidate[1]) for score in scores), "lower")
        below, counted = pipeline.count(m, list(lower), "below"), 2 + clocks.count(self._votes)
        statistics = []
        for rank in self._ranks:
            eligible = register(m, Mux(below <= rank, candidate[counted], 0), f"eligible{rank}")
            statistics.append(best(m, eligible, Cat(), start[clocks.SCAN + counted], f"rank{rank}")[0])
        m.d.comb += self.verdict.eq(Cat(statistics))
        return m
