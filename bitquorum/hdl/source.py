"""The random sources, and the dropout masks."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.source import MASK_BITS, Dropout, Lfsr, LfsrSource, Source
from bitquorum.hdl.logic.layouts import control_layout


def _parity(value: Value, mask: int) -> Value:
    bits = [bit for place, bit in enumerate(value) if mask >> place & 1]
    return bits[0] if len(bits) == 1 else Cat(bits).xor()


def leap(lfsr: Lfsr, state: Value) -> Value:
    """Return the state after one step. Each new bit is the parity of the old bits under a mask."""
    masks = [1 << bit for bit in range(lfsr.width)]
    for _ in range(lfsr.leap):
        feedback = 0
        for bit, mask in enumerate(masks):
            if lfsr.taps >> bit & 1:
                feedback ^= mask
        masks = [*masks[1:], feedback]
    return Cat(_parity(state, mask) for mask in masks)


class Draws(wiring.Component):
    """A source, which gives one draw in each tick.

    Parameters
    ----------
    source: The LFSR or the Sobol coordinate, with its seed.
    passes: The passes of one row. Each starts from another state, and every row starts from the seed.
    tick_bits: The width of `control.ticks`.

    Ports
    -----
    control: What to do in this clock.
    draw: This clock's draw.
    coming: The next clock's draw, for logic that needs a clock to decode it.
    """

    def __init__(self, source: Source, passes: int, tick_bits: int) -> None:
        self._source, self._passes = source, passes
        super().__init__(
            {"control": In(control_layout(tick_bits)), "draw": Out(source.bits), "coming": Out(source.bits)}
        )

    def elaborate(self, platform: object) -> Module:
        m, source = Module(), self._source
        start = Value.cast(source.seed)
        if self._passes > 1:
            start = Signal(source.restart.width, init=source.seed, name="start")
            with m.If(self.control.begins):
                m.d.sync += start.eq(Mux(self.control.final, source.seed, leap(source.restart, start)))

        width = source.run.width if isinstance(source, LfsrSource) else source.bits
        state = Signal(width, init=source.seed % (1 << width), reset_less=True)
        if isinstance(source, LfsrSource):
            following = leap(source.run, state)
        else:
            # Each bit of the draw is the parity of those bits of the tick's number whose directions have it set.
            masks = (sum((each >> bit & 1) << j for j, each in enumerate(source.directions)) for bit in range(width))
            shift = start
            if self._passes > 1:
                shift = Signal.like(state, name="shift")
                with m.If(self.control.idle):
                    m.d.sync += shift.eq(start)
            following = shift ^ Cat(_parity(self.control.ticks, mask) for mask in masks)
        coming = Signal.like(state)
        m.d.comb += coming.eq(Mux(self.control.idle, start, following))
        m.d.sync += state.eq(coming)
        m.d.comb += [self.draw.eq(state), self.coming.eq(coming)]
        return m


class Masks(wiring.Component):
    """Says which neurons a pass drops, from the clock after `begins` until the next pass does.

    The next mask is shifted in during the pass, which costs flip-flops but almost no logic. Every row starts from
    the same first mask, so that an answer depends on its row alone.
    """

    begins: Signal
    final: Signal
    dropped: Signal

    def __init__(self, dropout: Dropout, neurons: int) -> None:
        self._dropout = dropout
        super().__init__({"begins": In(1), "final": In(1), "dropped": Out(neurons)})

    def elaborate(self, platform: object) -> Module:
        m, dropout = Module(), self._dropout
        steps = dropout.steps(len(self.dropped))
        # The first mask is worked out here, so that a row can start with it at once.
        first, after_first = 0, dropout.seed
        for step in range(steps):
            for k in range(dropout.per_step):
                draw = after_first >> MASK_BITS * k & (2**MASK_BITS - 1)
                first |= (draw < dropout.sixteenths) << (step * dropout.per_step + k)
            after_first = dropout.run.step(after_first)

        state = Signal(dropout.run.width, init=after_first)
        upcoming = Signal(steps * dropout.per_step, init=first)
        shifting, left = Signal(), Signal(range(steps), reset_less=True)
        with m.If(shifting):
            below = Value.cast((1 << dropout.sixteenths) - 1)
            drawn = (below.bit_select(state.word_select(k, MASK_BITS), 1) for k in range(dropout.per_step))
            m.d.sync += [
                state.eq(leap(dropout.run, state)),
                upcoming.eq(Cat(upcoming[dropout.per_step :], *drawn)),
                left.eq(left - 1),
                shifting.eq(left != 0),
            ]
        with m.If(self.begins):
            m.d.sync += [shifting.eq(~self.final), left.eq(steps - 1)]
        with m.If(self.begins & self.final):
            m.d.sync += [state.eq(after_first), upcoming.eq(first)]

        held = Signal.like(self.dropped, reset_less=True)
        with m.If(self.begins):
            m.d.sync += held.eq(upcoming)
        m.d.comb += self.dropped.eq(held)
        return m
