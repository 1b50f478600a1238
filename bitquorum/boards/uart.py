"""A UART with eight data bits, no parity and one stop bit."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out


def _bit_clock(m: Module, busy: Value, first: int, period: int) -> Signal:
    """Pulses in clock `first` of `busy`, and every `period` clocks after."""
    left, pulse = Signal(range(period)), Signal()
    m.d.sync += [left.eq(Mux(busy, Mux(pulse, period - 1, left - 1), first - 1)), pulse.eq(busy & (left == 1))]
    return pulse


class Receiver(wiring.Component):
    """Samples each bit in its middle, and pulses `valid` with each byte. A byte with no stop bit is dropped."""

    line: Signal
    data: Signal
    valid: Signal

    def __init__(self, clocks_per_bit: int) -> None:
        self._period = clocks_per_bit
        super().__init__({"line": In(1), "data": Out(8), "valid": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, line, before, busy = Module(), Signal(init=1), Signal(init=1), Signal()
        m.submodules.synchroniser = FFSynchronizer(self.line, line, init=1)
        sample, place = _bit_clock(m, busy, self._period // 2, self._period), Signal(10)
        m.d.sync += [before.eq(line), self.valid.eq(0)]
        with m.If(~busy):
            m.d.sync += [busy.eq(before & ~line), place.eq(1)]
        with m.Elif(sample):
            m.d.sync += place.eq(place << 1)
            with m.If(place[-1]):
                m.d.sync += [busy.eq(0), self.valid.eq(line)]
            with m.Elif(place[0]):
                m.d.sync += busy.eq(~line)  # A start bit that is already over was a glitch.
            with m.Else():
                m.d.sync += self.data.eq(Cat(self.data[1:], line))
        return m


class Transmitter(wiring.Component):
    """Sends `data` after a pulse on `send`, which may come only while `busy` is clear."""

    data: Signal
    send: Signal
    busy: Signal
    line: Signal

    def __init__(self, clocks_per_bit: int) -> None:
        self._period = clocks_per_bit
        super().__init__({"data": In(8), "send": In(1), "busy": Out(1), "line": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m, bits, left = Module(), Signal(9, init=1), Signal(10)
        shift = _bit_clock(m, self.busy, self._period, self._period)
        with m.If(self.send):
            m.d.sync += [bits.eq(Cat(0, self.data)), left.eq(-1)]
        with m.Elif(shift):
            m.d.sync += [bits.eq(Cat(bits[1:], 1)), left.eq(left >> 1)]
        m.d.comb += self.busy.eq(left[0])
        m.d.sync += self.line.eq(bits[0])
        return m
