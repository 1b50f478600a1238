"""From the members' counts in each tick to their scores for each window."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.signal.sums import WindowSums
from bitquorum.hdl.logic.layouts import array
from bitquorum.hdl.logic.pipeline import Delayed, any_of, plus, register
from bitquorum.hdl.stages.delays import DelayLines
from bitquorum.hdl.vote.scan import during


class WindowSumsCircuit(wiring.Component):
    """Follows the plan of a `WindowSums`.

    Ports
    -----
    counts: Each member's count for each output. They are read with `tick`.
    ends: This pulses with the last `tick` of each stride.
    scores: The scores of the window that ends there, `latency` clocks after `ends`. If the outputs take turns, each
        member has only one score here, and its others follow in the next clocks.
    """

    def __init__(self, plan: WindowSums) -> None:
        self._plan, sizes = plan, plan.sizes
        super().__init__(
            {
                "counts": In(array(sizes.count_bits, sizes.members, sizes.outputs)),
                "tick": In(1),
                "ends": In(1),
                "scores": Out(array(sizes.bits, sizes.members, 1 if plan.takes_turns else sizes.outputs)),
            }
        )

    def _held(self, m: Module, count: Value) -> Value:
        """Add up one output's counts, and hold their total from the end of each stride."""
        total, held = Signal(self._plan.total_bits), Signal(self._plan.total_bits, reset_less=True)
        following = Signal.like(total)
        m.d.comb += following.eq(total + count)
        with m.If(self.ends):
            m.d.sync += held.eq(following)
        with m.If(self.ends & (self._plan.overlap == 1)):
            m.d.sync += total.eq(0)
        with m.Elif(self.tick):
            m.d.sync += total.eq(following)
        return held

    def _within_window(self, m: Module, totals: list[Value], step: Value) -> list[Value]:
        """Take away what each total was a window ago. It may have wrapped around since, which does no harm."""
        plan = self._plan
        earlier = DelayLines(m, step, plan.ram_from).delayed(Cat(totals), plan.line.depth, "earlier")
        differences = (total - earlier.word_select(k, plan.total_bits) for k, total in enumerate(totals))
        return [register(m, each, "in_window", plan.total_bits) for each in differences]

    def _started_in_turn(self, m: Module, total: Value, starts: tuple[int, ...], turns: list[Value]) -> Value:
        """Add the start of the output whose turn it was a clock ago."""
        low = self._plan.zero_bits
        if not any(starts):
            return total
        start = any_of([Mux(turn, Const(each >> low), 0) for turn, each in zip(turns, starts, strict=True)])
        return Cat(total[:low], total[low:] + register(m, start, "start"))

    def elaborate(self, platform: object) -> Module:
        m, plan = Module(), self._plan
        ended, outputs = Delayed(m, self.ends, "ended", reset=True), range(plan.sizes.outputs)
        held = [[self._held(m, count) for count in own] for own in self.counts]
        if plan.takes_turns:
            totals = [register(m, any_of([Mux(ended[1 + k], own[k], 0) for k in outputs]), "turn") for own in held]
            step = during(m, ended[1], len(outputs), "in_turns")
        else:
            totals, step = [each for own in held for each in own], ended[1]
        if plan.overlap > 1:
            totals = self._within_window(m, totals, step)
        if plan.takes_turns:
            turns = [ended[plan.latency - 2 + k] for k in outputs]
            scores = [self._started_in_turn(m, *each, turns) for each in zip(totals, plan.starts, strict=True)]
        else:
            scores = list(map(plus, totals, (start for own in plan.starts for start in own)))
        m.d.comb += self.scores.eq(Cat(register(m, score, "score", plan.sizes.bits) for score in scores))
        return m
