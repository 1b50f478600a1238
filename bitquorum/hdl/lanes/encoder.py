"""The encoders, which turn codes into streams."""

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.lanes.member import ENCODER_CLOCKS
from bitquorum.hdl.logic.layouts import array
from bitquorum.hdl.logic.pipeline import Delayed, any_of, register


class Encoders(wiring.Component):
    """Turns each code into a stream whose density is the code's share of the draws.

    A draw picks the code's bit at its own highest set bit. That is decoded once for all inputs, and leaves each input
    a multiplexer, which is smaller than a comparator. `draw` comes one clock before its tick and `streams`
    `latency` clocks after it. `codes` is read in the tick's clock and the next.

    The code's bits go in pairs. The first clock gives the picked bit if it is in the lowest pair, and otherwise which
    bit of its pair is picked. So a code of four bits takes one LUT4 in each clock.
    """

    latency = ENCODER_CLOCKS

    def __init__(self, inputs: int, bits: int) -> None:
        super().__init__({"codes": In(array(bits, inputs)), "draw": In(bits), "streams": Out(inputs)})

    def elaborate(self, platform: object) -> Module:
        m, draw, bits = Module(), self.draw, len(self.draw)
        picks = [draw[bit] & ~draw[bit + 1 :].any() for bit in range(bits)]
        pairs = {low: Delayed(m, Cat(picks[low : low + 2]).any(), f"pair{low}")[2] for low in range(2, bits, 2)}
        lowest = ~Cat(pairs.values()).any() if len(pairs) <= 1 else Delayed(m, draw[2:] == 0, "pair0")[2]
        # Two shared bits choose between 0, 1 and the code's two lowest bits.
        from_code, odd = register(m, Cat(picks[:2]).any(), "from_code"), register(m, Cat(picks[1::2]).any(), "odd")

        def either(code: Value, low: int, second: Value) -> Value:
            """Pick one bit of the pair that starts at `low`. The top pair of an odd width has only one."""
            return Mux(second, code[min(low + 1, bits - 1)], code[low])

        def stream(code: Value) -> Value:
            half = register(m, Mux(from_code, either(code, 0, odd), odd), "half")
            upper = [pair & either(code, low, half) for low, pair in pairs.items()]
            return any_of([lowest & half, *upper])

        picked = Cat(stream(code) for code in self.codes)
        m.d.comb += self.streams.eq(register(m, picked, "stream"))
        return m
