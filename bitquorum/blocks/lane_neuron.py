"""A neuron that adds up weighted streams."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from amaranth import Cat, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from numpy.typing import ArrayLike, NDArray

from bitquorum.circuit.lanes.layer import Layer, Neuron, Tap
from bitquorum.errors import InputError
from bitquorum.hdl.lanes.layer import LayerCircuit
from bitquorum.hdl.logic.pipeline import Delayed, register
from bitquorum.model.lanes.layer import fired, lane_table
from bitquorum.model.lanes.ticks import count_lanes
from bitquorum.settings import limits
from bitquorum.train.lanes.packing import pack
from bitquorum.train.sources import draw_sources


def _neuron(weights: Sequence[float], bias: float, phases: int) -> Neuron:
    taps = [Tap(stream, round(weight * phases)) for stream, weight in enumerate(weights) if round(weight * phases)]
    # A negative weight inverts its stream, which adds the weight's size to the sum.
    constant = round(bias * phases) - sum(-tap.weight for tap in taps if tap.weight < 0)
    whole = min(0, constant // phases)
    ones = constant - whole * phases
    lanes = max(1, -whole, ceil((sum(abs(tap.weight) for tap in taps) + ones) / phases))
    if not taps or lanes > limits.LANES:
        raise InputError(
            f"the sizes of a neuron's weights and bias must add up to between 1/{phases} and {limits.LANES}"
        )
    return Neuron(lanes=pack(taps, ones, lanes, phases), bias=whole)


class LaneNeuron(wiring.Component):
    """Gives a stream whose density is ``clip(weights @ densities + bias, 0, 1)``.

    Parameters
    ----------
    weights: One for each input stream. Each is rounded to a multiple of ``2**-phase_bits``, and so is the bias.
    bias: This is added to the weighted sum.
    phase_bits: The width of `phase`, from 1 to 6.
    state_bits: The bits in which the neuron carries its sum from tick to tick, from 2 to 10. Too few bias the result.

    Ports
    -----
    streams: One bit of each input in each tick.
    phase: A random number for each tick. It must not come from the source that made the streams.
    clear: A clock in which this is set is no tick, and the neuron starts afresh. So does a reset.
    stream: The neuron's bit, `latency` clocks after its tick.
    """

    def __init__(self, weights: Sequence[float], bias: float = 0, phase_bits: int = 4, state_bits: int = 5) -> None:
        if not 1 <= phase_bits <= 6 or not 2 <= state_bits <= 10:
            raise InputError("a neuron has from 1 to 6 bits of phase, and from 2 to 10 bits of state")
        # A layer takes only its width from this source, since the phases come in on a port.
        (source,) = draw_sources("lfsr", [phase_bits], 2, 1, np.random.default_rng(0))
        self._layer = Layer(source=source, neurons=(_neuron(weights, bias, 2**phase_bits),), state_bits=state_bits)
        self.latency = 1 + self._layer.latency
        super().__init__({"streams": In(len(weights)), "phase": In(phase_bits), "clear": In(1), "stream": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.layer = layer = LayerCircuit(self._layer)
        m.d.comb += [
            layer.streams.eq(register(m, Cat(self.streams[number] for number in layer.reads), "streams")),
            layer.phase.eq(self.phase),
            layer.clear.eq(Delayed(m, self.clear, "clear", reset=True, init=1)[layer.latency]),
            self.stream.eq(layer.out),
        ]
        return m

    def model(self, streams: ArrayLike, phases: ArrayLike) -> NDArray[np.int8]:
        """Return the bit of each tick after a clear, from bits of shape (inputs, ticks) and each tick's phase."""
        layer, bits = self._layer, np.asarray(streams, np.int8)
        with_zero = np.vstack([bits, np.zeros_like(bits[:1])])
        table, drives = lane_table(layer, len(bits))[:, :, 0], np.empty((bits.shape[1], 1), np.int8)
        for tick, phase in enumerate(np.asarray(phases)):
            count_lanes(with_zero[:, tick, None], table[phase], layer.neurons[0].bias, drives[tick])
        return fired(drives, layer.state_bits)[:, 0]
