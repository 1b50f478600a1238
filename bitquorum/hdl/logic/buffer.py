"""Where answers wait until they are taken: a buffer in RAM, and a queue of registers for each part of an answer."""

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
    """Holds up to `depth` words in RAM. The caller never writes more than that.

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
        # No word counts if it is read while it is written. Told so, Yosys adds no logic where this is a block RAM.
        sizes = {"shape": len(self.words.payload), "depth": 1 << order.width}
        m.submodules.ram = ram = memory.Memory(**sizes, init=[], attrs={"no_rw_check": 1})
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


class Queue(wiring.Component):
    """A chain of `depth` registers, each loaded only from the one before it, so that it takes no logic per bit.

    A pulse on `load` shifts `data` into the top of the first register, `held`, which has room for one word from each
    of `passes` passes. A pulse on `release` lets it move on, one register a clock, to `out`. `pop` takes `out` away.
    The caller keeps to `depth` rows at once.
    """

    data: Signal
    load: Signal
    release: Signal
    pop: Signal
    held: Signal
    out: Signal
    valid: Signal

    def __init__(self, width: int, passes: int, depth: int) -> None:
        self._depth = depth
        inputs = {"data": In(width), "load": In(1), "release": In(1), "pop": In(1)}
        super().__init__(inputs | {"held": Out(width * passes), "out": Out(width * passes), "valid": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        words = [Signal(len(self.held), reset_less=True, name=f"word{i}") for i in range(self._depth)]
        empty = [Signal(init=1, name=f"empty{i}") for i in range(self._depth)]
        with m.If(self.load):
            m.d.sync += words[0].eq(Cat(words[0][len(self.data) :], self.data))
        for i, (word, is_empty) in enumerate(zip(words, empty, strict=True)):
            with m.If(is_empty):
                m.d.sync += is_empty.eq(empty[i - 1] if i else ~self.release)
                if i:
                    m.d.sync += word.eq(words[i - 1])
            with m.Else():
                m.d.sync += is_empty.eq(empty[i + 1] if i + 1 < self._depth else self.pop)
        m.d.comb += [self.held.eq(words[0]), self.out.eq(words[-1]), self.valid.eq(~empty[-1])]
        return m
