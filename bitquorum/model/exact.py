"""The same weights in exact arithmetic: what a stream's density would be with no noise and no saturating state."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.spec.member import Layer, Member


def affine(layer: Layer, streams: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """A layer's weights, shape (neurons, streams), and its biases. Both are in phases."""
    weights = np.zeros((len(layer.neurons), streams), np.int64)
    biases = np.zeros(len(layer.neurons), np.int64)
    for n, neuron in enumerate(layer.neurons):
        biases[n] = neuron.floor * layer.phases + sum(lane.ones for lane in neuron.lanes)
        for tap in neuron.taps():
            weights[n, tap.stream] += tap.weight
            biases[n] += max(0, -tap.weight)  # An inverted stream is 1 - x.
    return weights, biases


def densities(member: Member, codes: NDArray[np.uint16]) -> list[NDArray[np.float64]]:
    """Each layer's values, shape (rows, neurons). The last is the scores per tick. Dropout counts as its mean."""
    keep = 1 - member.dropout.rate if member.dropout else 1
    streams = codes / (1 << member.source.bits)
    values = []
    for layer in member.layers:
        weights, biases = affine(layer, streams.shape[1])
        value = (streams @ weights.T + biases) / layer.phases
        if layer.state_bits:
            value = keep * value.clip(0, 1)
            streams = np.concatenate([streams, value], axis=1)
        values.append(value)
    return values


def scores(members: tuple[Member, ...], codes: NDArray[np.uint16]) -> NDArray[np.float64]:
    """Scores per tick: shape (rows, members, outputs)."""
    batches = np.array_split(codes, len(codes) // 8192 + 1)
    return np.stack([np.concatenate([densities(member, batch)[-1] for batch in batches]) for member in members], axis=1)
