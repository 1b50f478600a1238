"""Holds a part of each answer until the whole answer is taken."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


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
