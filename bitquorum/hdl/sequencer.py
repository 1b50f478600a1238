"""Accepts rows, and counts ticks and passes."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.spec.clocks import Clocks
from bitquorum.spec.ensemble import Ensemble


class Sequencer(wiring.Component):
    """Starts a row's first tick in the clock after `valid` meets `ready`.

    Nothing downstream ever stalls: a row is accepted only when there is a place for its answer, and `taken` gives a
    place back. `idle` is clear for each tick and set for at least one clock between passes. `ticks` counts ticks
    from 1, `begins` marks the first, and `final` is set during a row's last pass. `decisive` ends the pass with the
    current tick; it is ignored until it can speak of this pass.
    """

    valid: Signal
    ready: Signal
    taken: Signal
    decisive: Signal
    idle: Signal
    ticks: Signal
    begins: Signal
    final: Signal

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble = ensemble
        inputs = {"valid": In(1), "taken": In(1), "decisive": In(1)}
        outputs = {"ready": Out(1), "idle": Out(1, init=1), "begins": Out(1), "final": Out(1)}
        super().__init__(inputs | outputs | {"ticks": Out(ensemble.length.bit_length(), init=1)})

    def elaborate(self, platform: object) -> Module:
        m, ensemble, clocks = Module(), self._ensemble, Clocks.of(self._ensemble)
        full_length, armed, last = Signal(), Signal(), Signal()
        m.d.sync += self.ticks.eq(Mux(self.idle, 1, self.ticks + 1))
        m.d.sync += full_length.eq(~self.idle & ~last & (self.ticks == ensemble.length - 1))
        if ensemble.early_stop and ensemble.early_stop.lag < ensemble.length:
            m.d.sync += armed.eq(~self.idle & ~last & (armed | (self.ticks == ensemble.early_stop.lag)))
        m.d.comb += last.eq(full_length | armed & self.decisive)

        # `over` is set in the clock before the last clock of the gap.
        over = last
        if clocks.gap > 1:
            over, left = Signal(), Signal(range(clocks.gap))
            m.d.sync += left.eq(Mux(last, clocks.gap - 1, left - (left != 0)))
            m.d.comb += over.eq(left == 1)

        again = Signal()
        if ensemble.passes > 1:
            done = Signal(range(ensemble.passes))
            with m.If(over):
                m.d.sync += done.eq(Mux(self.final, 0, done + 1))
                m.d.sync += self.final.eq(done == ensemble.passes - 2)
            m.d.sync += again.eq(over & ~self.final)
        else:
            m.d.comb += self.final.eq(1)

        accepted, was_accepted, was_taken = self.valid & self.ready, Signal(), Signal()
        m.d.sync += [was_accepted.eq(accepted), was_taken.eq(self.taken)]
        m.d.sync += [self.begins.eq(accepted | again), self.idle.eq(~(accepted | again) & (self.idle | last))]

        # One set bit for each row in the core.
        places = Signal(clocks.depth)
        with m.If(was_accepted != was_taken):
            m.d.sync += places.eq(Mux(was_accepted, places << 1 | 1, places >> 1))
        waiting = Signal(init=1)
        free = over & self.final | waiting & ~accepted
        m.d.sync += [waiting.eq(free), self.ready.eq(free & ~places[-1])]
        return m
