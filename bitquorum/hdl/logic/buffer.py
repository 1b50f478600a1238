"""A first-in, first-out buffer that takes and gives a word in every clock."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.source import MIN_WIDTH, Lfsr
from bitquorum.hdl.source import leap


class Level(wiring.Component):
    """Counts from 0 to at most `most`, by pulses on `up` and `down`, and says whether it has `reached` a threshold.

    The count is a Johnson counter, which fills with ones from the bottom and then with zeros. So two bits tell any
    threshold, where a carry chain would be the slowest path in the core.
    """

    def __init__(self, threshold: int, most: int) -> None:
        self._threshold, self._width = threshold, most // 2 + 1
        super().__init__({"up": In(1), "down": In(1), "reached": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, ring = Module(), Signal(self._width)
        following = Mux(self.up, Cat(~ring[-1], ring[:-1]), Cat(ring[1:], ~ring[0]))
        past_half, place = following[-1], self._threshold - 1
        reaches = past_half | following[place] if place < self._width else past_half & ~following[place - self._width]
        with m.If(self.up ^ self.down):
            m.d.sync += [ring.eq(following), self.reached.eq(reaches)]
        return m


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

        m.submodules.stored = stored = Level(threshold=1, most=self._depth)
        moving = ~self.words.valid | self.words.ready
        reading = moving & stored.reached
        m.d.comb += [stored.up.eq(self.written.valid), stored.down.eq(reading), reader.addr.eq(head)]
        with m.If(reading):
            m.d.sync += head.eq(leap(order, head))
        word = Signal.like(self.words.payload, reset_less=True)
        with m.If(moving):
            m.d.sync += [word.eq(reader.data), self.words.valid.eq(stored.reached)]
        m.d.comb += self.words.payload.eq(word)
        return m
