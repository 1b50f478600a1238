"""The block that turns a number into a stream."""

import numpy as np
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from numpy.typing import ArrayLike, NDArray

from bitquorum.errors import InputError
from bitquorum.hdl.lanes.encoder import Encoders
from bitquorum.model.lanes import encoder


class Encoder(wiring.Component):
    """Turns a code into a stream in which the share of ones is ``code / 2**bits``.

    Parameters
    ----------
    bits: The width of the code and of a draw, from 1 to 12.

    Ports
    -----
    code: The number. The stream follows a change of it within `latency` clocks.
    draw: A random number for each tick, as from an `Lfsr`.
    stream: One bit, `latency` clocks after its draw.
    """

    latency = Encoders.latency + 1

    def __init__(self, bits: int) -> None:
        if not 1 <= bits <= 12:
            raise InputError(f"an encoder has from 1 to 12 bits, not {bits}")
        super().__init__({"code": In(bits), "draw": In(bits), "stream": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.encoders = encoders = Encoders(1, len(self.code))
        m.d.comb += [encoders.codes.eq(self.code), encoders.draw.eq(self.draw), self.stream.eq(encoders.streams)]
        return m

    def model(self, code: int, draws: ArrayLike) -> NDArray[np.int8]:
        """Return the stream's bit for each draw."""
        picked = encoder.planes(np.array([[code]], np.uint16), len(self.code))[:, 0, 0]
        return np.asarray(picked[encoder.choices(np.asarray(draws))])
