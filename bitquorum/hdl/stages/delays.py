"""Delay lines, and the counters that time them."""

from amaranth import Module, Signal, Value
from amaranth.lib import memory

from bitquorum.circuit.stages.delays import DelayLine
from bitquorum.hdl.logic.pipeline import table

_PLAIN_BITS = 4
"""Up to this width, a counter of plain LUTs is smaller than a carry chain."""


class Counter:
    """Goes round from 0 to `count - 1`, by one in each clock in which `step` is set.

    Attributes
    ----------
    place: Where it stands.
    is_last: Whether the next step takes it back to 0. This comes straight from a flip-flop.
    """

    def __init__(self, m: Module, count: int, step: Value, name: str) -> None:
        self.place, self.is_last = Signal(range(count), name=name), Signal(init=count == 1, name=f"{name}_is_last")
        if count == 1:
            m.d.comb += self.is_last.eq(1)
            return
        bits = len(self.place)
        following = table(self.place, bits, lambda place: place + 1) if bits <= _PLAIN_BITS else self.place + 1
        with m.If(step & self.is_last & (count < 1 << bits)):
            m.d.sync += self.place.eq(0)
        with m.Elif(step):
            m.d.sync += self.place.eq(following)
        with m.If(step):
            m.d.sync += self.is_last.eq(self.place == count - 2)


def stepped(m: Module, value: Value, step: Value, name: str, init: int = 0) -> Signal:
    """Return the value that was there at the last step. A reset sets it to `init`."""
    kept = Signal(value.shape(), name=name, init=init)
    with m.If(step):
        m.d.sync += kept.eq(value)
    return kept


class DelayLines:
    """Makes delay lines that all move on whenever `step` is set. Those from `ram_from` words are in RAM."""

    def __init__(self, m: Module, step: Value, ram_from: int | None) -> None:
        self._m, self._step, self._ram_from = m, step, ram_from
        self._rings: dict[int, tuple[Value, Value]] = {}

    def _ring(self, words: int) -> tuple[Value, Value]:
        """Return the address for rings of so many words, and whether it has gone round since the reset."""
        if words not in self._rings:
            counter, is_filled = Counter(self._m, words, self._step, f"ring{words}"), Signal(name=f"filled{words}")
            with self._m.If(self._step & counter.is_last):
                self._m.d.sync += is_filled.eq(1)
            self._rings[words] = counter.place, is_filled
        return self._rings[words]

    def delayed(self, value: Value, depth: int, name: str) -> Value:
        """Return the value of `depth` steps ago, or 0 if that was before the reset."""
        m = self._m
        if not DelayLine(len(value), depth).is_in_ram(self._ram_from):
            for steps in range(1, depth + 1):
                value = stepped(m, value, self._step, f"{name}_{steps}")
            return value
        m.submodules[f"{name}_ram"] = ram = memory.Memory(shape=value.shape(), depth=depth - 1, init=[])
        writer, reader, (address, is_filled) = ram.write_port(), ram.read_port(domain="comb"), self._ring(depth - 1)
        m.d.comb += [writer.addr.eq(address), writer.data.eq(value), writer.en.eq(self._step), reader.addr.eq(address)]
        # A RAM keeps its words through a reset. So the register stays at 0 until they have all been replaced.
        return stepped(m, reader.data, self._step & is_filled, name)
