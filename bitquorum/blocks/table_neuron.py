"""A neuron that is one lookup table."""

import numpy as np
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from numpy.typing import ArrayLike, NDArray

from bitquorum.circuit.stages.tables import LookupTable
from bitquorum.errors import InputError
from bitquorum.hdl.stages.tables import look_up
from bitquorum.model.stages.tables import TableLayer
from bitquorum.settings import limits


class TableNeuron(wiring.Component):
    """A lookup table and a flip-flop.

    Parameters
    ----------
    entries: A 0 or a 1 for each of the 4, 8, 16, 32 or 64 patterns on the pins. Pin 0 is a pattern's lowest bit.

    Ports
    -----
    streams: One bit for each pin.
    stream: The entry for those bits, `latency` clocks later.
    """

    latency = 1

    def __init__(self, entries: ArrayLike) -> None:
        bits = np.ravel(entries).tolist()
        pins = len(bits).bit_length() - 1
        if pins not in limits.PINS or len(bits) != 2**pins or not set(bits) <= {0, 1}:
            raise InputError("a table has 4, 8, 16, 32 or 64 entries, each of which is 0 or 1")
        self._table = LookupTable(tuple(range(pins)), sum(int(bit) << place for place, bit in enumerate(bits)))
        super().__init__({"streams": In(pins), "stream": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.sync += self.stream.eq(look_up(self._table, self.streams))
        return m

    def model(self, streams: ArrayLike) -> NDArray[np.int8]:
        """Return the bit of each tick, from bits of shape (pins, ticks)."""
        return np.asarray(TableLayer([self._table]).look_up(np.asarray(streams, np.int8))[0])
