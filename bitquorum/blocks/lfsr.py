"""The source of random draws."""

import numpy as np
from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from numpy.typing import NDArray

from bitquorum.circuit import source
from bitquorum.errors import InputError
from bitquorum.hdl.source import leap
from bitquorum.model.source import walk


class Lfsr(wiring.Component):
    """A maximal-length linear-feedback shift register, which gives one draw in each tick.

    The state shifts by `bits` places or more in each tick, so that successive draws share no bits.

    Parameters
    ----------
    width: The bits of state, from 5 to 16, or 31. The period is ``2**width - 1``.
    bits: The width of a draw. By default it is the whole state.
    seed: The state after a reset. It must not be 0.

    Ports
    -----
    enable: While this is set, each clock is a tick. It is set if it is left unconnected.
    draw: The lowest bits of the state.
    """

    latency = 0

    def __init__(self, width: int, bits: int | None = None, seed: int = 1) -> None:
        self.bits, self._seed = width if bits is None else bits, seed
        if width not in source.WIDTHS or not 1 <= self.bits <= width or not 1 <= seed < 2**width:
            raise InputError(
                f"an LFSR has a width of {', '.join(map(str, source.WIDTHS))}, draws that are no wider, "
                "and a seed from 1 to 2**width - 1"
            )
        self._lfsr = source.Lfsr.maximal(width, self.bits)
        super().__init__({"enable": In(1, init=1), "draw": Out(self.bits)})

    def elaborate(self, platform: object) -> Module:
        m, state = Module(), Signal(self._lfsr.width, init=self._seed)
        with m.If(self.enable):
            m.d.sync += state.eq(leap(self._lfsr, state))
        m.d.comb += self.draw.eq(state)
        return m

    def model(self, ticks: int) -> NDArray[np.int64]:
        """Return the first `ticks` draws after a reset."""
        return np.asarray(walk(self._lfsr, np.array([self._seed]), ticks)[0, :ticks] % 2**self.bits)
