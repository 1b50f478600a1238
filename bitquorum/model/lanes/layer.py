"""What a layer's lanes carry, and how its neurons step their states."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.lanes.layer import Layer
from bitquorum.model.lanes.ticks import step


def lane_table(layer: Layer, streams: int) -> NDArray[np.intp]:
    """Say what each lane carries in each phase, with shape (phases, lanes, neurons).

    An entry below `streams` is that stream, and `streams` itself is a constant 0. Adding `streams + 1` inverts either.
    """
    zero, inverted = streams, streams + 1
    table = np.full((layer.phases, layer.lanes, len(layer.neurons)), zero, np.intp)
    for n, neuron in enumerate(layer.neurons):
        for k, lane in enumerate(neuron.lanes):
            for tap, start, stop in lane.windows():
                table[start:stop, k, n] = tap.stream if tap.weight > 0 else inverted + tap.stream
            table[lane.tapped : lane.tapped + lane.ones, k, n] = inverted + zero
    return table


def fired(drives: NDArray[np.int8], state_bits: int) -> NDArray[np.int8]:
    """Return the bits of hidden neurons that start afresh, for drives of shape (ticks, neurons)."""
    states, bits = np.full(drives.shape[1], -1, np.int16), np.empty_like(drives)
    for drive, out in zip(drives, bits, strict=True):
        step(states, drive, state_bits, out)
    return bits
