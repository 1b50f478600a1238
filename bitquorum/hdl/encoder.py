"""Codes to streams."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.hdl.pipeline import register


def _pick(bits: Sequence[Value], index: Value) -> Value:
    """`bits[index]`. Four to one takes two LUT4s when the first passes the low index bit on to the second."""
    if len(bits) <= 2:
        return Mux(index[0], bits[-1], bits[0])
    if len(bits) <= 4:
        half = Mux(index[1], index[0], Mux(index[0], bits[1], bits[0]))
        return Mux(index[1], Mux(half, bits[-1], bits[2]), half)
    top = (len(bits) - 1).bit_length() - 1
    return Mux(index[top], _pick(bits[1 << top :], index), _pick(bits[: 1 << top], index))


class Encoders(wiring.Component):
    """Turns each code into a stream whose density is the code's share of the draws.

    A draw picks the code's bit at its own highest set bit. That is decoded once for all inputs, and leaves each
    input a multiplexer, which is smaller than a comparator. `streams` follows `draw` by `clocks.ENCODER`, and
    `codes` by one clock.
    """

    codes: Signal
    draw: Signal
    streams: Signal

    def __init__(self, inputs: int, bits: int) -> None:
        super().__init__({"codes": In(inputs * bits), "draw": In(bits), "streams": Out(inputs)})

    def elaborate(self, platform: object) -> Module:
        m, bits = Module(), len(self.draw)
        index = Signal(range(max(bits, 2)), reset_less=True)
        highest = Value.cast(0)
        for bit in range(1, bits):
            highest = Mux(self.draw[bit], bit, highest)
        m.d.sync += index.eq(highest)
        none = register(m, self.draw == 0, "none")
        picked = Cat(_pick(list(self.codes.word_select(i, bits)), index) for i in range(len(self.streams)))
        m.d.comb += self.streams.eq(register(m, Mux(none, 0, picked), "stream"))
        return m
