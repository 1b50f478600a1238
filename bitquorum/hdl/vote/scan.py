"""Looking at held values one at a time, which takes a fraction of the logic of comparing them all at once."""

from typing import NamedTuple

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.pipeline import SCAN_CLOCKS
from bitquorum.hdl.logic.layouts import array
from bitquorum.hdl.logic.pipeline import Delayed, any_of, less, register, table


class Scanner(wiring.Component):
    """Shows each of `count` values in turn, the first one `latency` clocks after a pulse on `start`, and otherwise 0.

    A flip-flop's own clear does the selecting, which leaves only an OR for the LUTs.
    """

    latency = SCAN_CLOCKS

    def __init__(self, count: int, bits: int) -> None:
        super().__init__({"values": In(array(bits, count)), "start": In(1), "value": Out(bits)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        start = Delayed(m, self.start, "start", reset=True)
        gated = [register(m, Mux(start[place], value, 0), "gated") for place, value in enumerate(self.values)]
        m.d.comb += self.value.eq(register(m, any_of(gated), "scanned"))
        return m


def during(m: Module, start: Value, clocks: int, name: str) -> Signal:
    """Return a signal that is set for `clocks` clocks, from the clock after a pulse on `start`."""
    window, stop = Signal(name=name), Delayed(m, start, f"{name}_start", reset=True)[clocks]
    m.d.sync += window.eq(start | window & ~stop)
    return window


def position(m: Module, start: Value, bits: int, name: str) -> Signal:
    """Return a counter that shows 0 in the clock after a pulse on `start`, and counts up from there.

    It stops at its highest value, so that an idle core does not toggle.
    """
    counter = Signal(bits, init=(1 << bits) - 1, reset_less=True, name=name)
    m.d.sync += counter.eq(Mux(start, 0, table(counter, bits, lambda count: min(count + 1, (1 << bits) - 1))))
    return counter


class Best(NamedTuple):
    """The highest key so far, and the payload that first came with it. Both are 0 until a key is above 0."""

    key: Signal
    payload: Signal


def best(m: Module, key: Value, payload: Value, start: Value, name: str) -> Best:
    """Keep the best of the keys that come from the clock after a pulse on `start`."""
    kept = Best(Signal(len(key), reset_less=True, name=f"{name}_key"), Signal(len(payload), reset_less=True, name=name))
    with m.If(start):
        m.d.sync += [kept.key.eq(0), kept.payload.eq(0)]
    with m.Elif(less(kept.key, key)):
        m.d.sync += [kept.key.eq(key), kept.payload.eq(payload)]
    return kept
