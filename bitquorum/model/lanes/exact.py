"""The same weights in exact arithmetic: what a stream's density would be with no noise and no saturating state."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.lanes.layer import Layer
from bitquorum.circuit.lanes.member import LaneMember
from bitquorum.circuit.words import Codes


def affine(layer: Layer, streams: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return a layer's weights, with shape (neurons, streams), and its biases. Both are in phases."""
    weights = np.zeros((len(layer.neurons), streams), np.int64)
    biases = np.zeros(len(layer.neurons), np.int64)
    for n, neuron in enumerate(layer.neurons):
        biases[n] = neuron.bias * layer.phases + sum(lane.ones for lane in neuron.lanes)
        for tap in neuron.taps():
            weights[n, tap.stream] += tap.weight
            biases[n] += max(0, -tap.weight)  # An inverted stream is 1 - x.
    return weights, biases


def densities(member: LaneMember, codes: Codes) -> list[NDArray[np.float64]]:
    """Return each layer's values, with shape (rows, neurons). Dropout counts as its mean."""
    keep = 1 - member.dropout.rate if member.dropout else 1
    streams = codes / (1 << member.bits)
    values = []
    for layer in member.layers:
        weights, biases = affine(layer, streams.shape[1])
        value = (streams @ weights.T + biases) / layer.phases
        if layer.is_hidden:
            value = keep * value.clip(0, 1)
            streams = np.concatenate([streams, value], axis=1)
        values.append(value)
    return values
