"""Lanes and neurons."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.spec.member import Layer


def lane_table(layer: Layer, streams: int) -> NDArray[np.intp]:
    """What each lane carries in each phase: shape (phases, lanes, neurons).

    An entry below `streams` is that stream, and `streams` itself is a constant 0. Adding `streams + 1` inverts either.
    """
    table = np.full((layer.phases, layer.lanes, len(layer.neurons)), streams, np.intp)
    for n, neuron in enumerate(layer.neurons):
        for k, lane in enumerate(neuron.lanes):
            for tap, start, stop in lane.windows():
                table[start:stop, k, n] = tap.stream + (streams + 1) * (tap.weight < 0)
            table[lane.tapped : lane.tapped + lane.ones, k, n] = 2 * streams + 1
    return table


class Neurons:
    """The states of hidden neurons.

    Each tick a state takes the neuron's count and floor, gives up 1 if the neuron fired on the last tick, and saturates.
    The neuron fires while its state is not negative, so its density is the mean input, clipped to [0, 1].
    """

    def __init__(self, shape: tuple[int, ...], state_bits: int, lanes: int) -> None:
        half = 1 << (state_bits - 1)
        kind = np.int8 if half + lanes < 127 else np.int16
        self._state = np.full(shape, -1, kind)
        # Whole arrays, because numpy's vector loops for minimum and maximum do not take a scalar.
        self._low, self._high = np.full(shape, -half, kind), np.full(shape, half - 1, kind)
        self._fired = np.zeros(shape, np.int8)

    def tick(self, drive: NDArray[np.int8]) -> NDArray[np.int8]:
        """Take each neuron's count plus its floor, and return which ones fire."""
        self._state += drive
        self._state -= self._fired
        np.maximum(self._state, self._low, out=self._state)
        np.minimum(self._state, self._high, out=self._state)
        np.greater_equal(self._state, 0, out=self._fired.view(np.bool_))
        return self._fired
