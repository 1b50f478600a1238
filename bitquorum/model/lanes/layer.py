"""What a layer's lanes carry, and how its neurons step their states."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.spec.lanes.layer import Layer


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


class States:
    """The states of hidden neurons.

    Each tick a state takes the neuron's count and bias, and gives up 1 if the neuron fired on the last tick. The
    neuron fires while its state is not negative, so its density is the mean input, clipped to [0, 1]. Only the state's
    top two bits saturate, which takes much less logic than saturating them all.
    """

    def __init__(self, shape: tuple[int, ...], state_bits: int, lanes: int) -> None:
        quarter = 1 << (state_bits - 2)
        kind = np.int8 if 2 * quarter + lanes < 127 else np.int16
        self._state, self._wrapping, self._low_bits = np.full(shape, -1, kind), np.zeros(shape, kind), quarter - 1
        # These are whole arrays, because numpy's vector loops for minimum and maximum do not take a scalar.
        self._least, self._most = np.full(shape, -2 * quarter, kind), np.full(shape, quarter, kind)
        self._fired = np.zeros(shape, np.int8)

    def tick(self, drive: NDArray[np.int8]) -> NDArray[np.int8]:
        """Take each neuron's count plus its bias, and return which ones fire."""
        state = self._state
        state += drive
        state -= self._fired
        np.bitwise_and(state, self._low_bits, out=self._wrapping)
        state -= self._wrapping
        np.maximum(state, self._least, out=state)
        np.minimum(state, self._most, out=state)
        state += self._wrapping
        np.greater_equal(state, 0, out=self._fired.view(np.bool_))
        return self._fired
