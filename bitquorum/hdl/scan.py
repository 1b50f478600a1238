"""Looking at held scores one at a time, which takes a fraction of the logic of comparing them all at once."""

from collections.abc import Sequence

from amaranth import Module, Mux, Signal, Value

from bitquorum.hdl.pipeline import Delayed, any_of, less, register


def scan(m: Module, values: Sequence[Value], start: Delayed, name: str) -> Value:
    """Each value in turn, the first `clocks.SCAN` clocks after a pulse on `start`, and 0 at other times.

    A flip-flop's own clear does the selecting, which leaves only an OR for the LUTs.
    """
    gated = [register(m, Mux(start[place], value, 0), f"{name}_gate") for place, value in enumerate(values)]
    return register(m, any_of(gated), name)


def during(m: Module, start: Delayed, first: int, clocks: int, name: str) -> Signal:
    """Set for `clocks` clocks, from `first` clocks after a pulse on `start`."""
    window = Signal(name=name)
    m.d.sync += window.eq(start[first - 1] | window & ~start[first - 1 + clocks])
    return window


def position(m: Module, start: Delayed, first: int, bits: int, name: str) -> Signal:
    """Counts up from 0, which it shows `first` clocks after a pulse on `start`."""
    counter = Signal(bits, reset_less=True, name=name)
    m.d.sync += counter.eq(Mux(start[first - 1], 0, counter + 1))
    return counter


def best(m: Module, key: Value, payload: Value, clear: Value, name: str) -> tuple[Signal, Signal]:
    """The highest key since the clock after `clear`, and the payload that first came with it.

    If no key is above 0, the payload is 0.
    """
    top = Signal(len(key), reset_less=True, name=f"{name}_key")
    kept = Signal(len(payload), reset_less=True, name=name)
    with m.If(clear):
        m.d.sync += [top.eq(0), kept.eq(0)]
    with m.Elif(less(top, key)):
        m.d.sync += [top.eq(key), kept.eq(payload)]
    return top, kept
