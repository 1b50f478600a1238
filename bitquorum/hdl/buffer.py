"""A first-in, first-out buffer that takes and gives a word in every clock."""

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from bitquorum.hdl.source import leap
from bitquorum.spec.source import MIN_WIDTH, Lfsr


def balance(m: Module, up: Value, down: Value, start: int, span: int, name: str) -> Signal:
    """Return a signed counter that moves at most `span` from `start`. Its sign bit then needs no comparison."""
    count = Signal(signed((abs(start) + span).bit_length() + 1), init=start, name=name)
    m.d.sync += count.eq(count + Mux(down, Mux(up, 0, -1), up))
    return count


class Buffer(wiring.Component):
    """Holds up to `depth` words in distributed RAM. The caller never writes more than that.

    A word is valid on `words` `latency` clocks after it is written, unless earlier ones are still waiting. The RAM's
    addresses come from two LFSRs, since any fixed order will do and an LFSR takes one LUT.
    """

    latency = 2

    def __init__(self, width: int, depth: int) -> None:
        self._depth = depth
        super().__init__(
            {"written": In(stream.Signature(width, always_ready=True)), "words": Out(stream.Signature(width))}
        )

    def elaborate(self, platform: object) -> Module:
        m, order = Module(), Lfsr.maximal(max(MIN_WIDTH, self._depth.bit_length()), 1)
        m.submodules.ram = ram = memory.Memory(shape=len(self.words.payload), depth=1 << order.width, init=[])
        writer, reader = ram.write_port(), ram.read_port(domain="comb")
        tail, head = Signal(order.width, init=1), Signal(order.width, init=1)
        m.d.comb += [writer.addr.eq(tail), writer.data.eq(self.written.payload), writer.en.eq(self.written.valid)]
        with m.If(self.written.valid):
            m.d.sync += tail.eq(leap(order, tail))

        moving, reading = ~self.words.valid | self.words.ready, Signal()
        is_empty = balance(m, self.written.valid, reading, -1, self._depth - 1, "stored_less_one")[-1]
        m.d.comb += [reading.eq(moving & ~is_empty), reader.addr.eq(head)]
        with m.If(reading):
            m.d.sync += head.eq(leap(order, head))
        word = Signal.like(self.words.payload, reset_less=True)
        with m.If(moving):
            m.d.sync += [word.eq(reader.data), self.words.valid.eq(~is_empty)]
        m.d.comb += self.words.payload.eq(word)
        return m
