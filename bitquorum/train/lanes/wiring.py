"""Untrained networks: which streams each neuron may read, and its first weights."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.errors import InputError
from bitquorum.settings.network import LaneNetwork, per_layer
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train.lanes.network import FloatLayer

_TIERS = 3
"""Random wiring cuts a lone hidden layer into this many, so that its neurons can feed each other."""
_HIDDEN_MEAN = 0.3


def _random_edges(widths: list[int], fan_in: list[int], rng: np.random.Generator) -> list[NDArray[np.bool_]]:
    """Draw one member's graph. `widths` starts with the inputs. Every neuron has an edge in and an edge out."""
    starts = np.cumsum(widths)
    edges = [np.zeros((width, start), np.bool_) for width, start in zip(widths[1:], starts, strict=False)]
    # From the last hidden neuron back, give each one a reader. A full reader is used only if no other is left.
    for stream in reversed(range(widths[0], starts[-2])):
        readers = [(k, n) for k, layer in enumerate(edges) if layer.shape[1] > stream for n in range(len(layer))]
        free = [(k, n) for k, n in readers if edges[k][n].sum() < fan_in[k]] or readers
        k, n = free[rng.integers(len(free))]
        edges[k][n, stream] = True
    for layer, most in zip(edges, fan_in, strict=True):
        for row in layer:
            row[rng.permutation(np.flatnonzero(~row))[: max(0, most - row.sum())]] = True
    return edges


def untrained(
    design: ResolvedDesign, codes: NDArray[np.uint16], outputs: int, rng: np.random.Generator
) -> list[FloatLayer]:
    """Return the layers of all the members, with random weights that are centred on these rows."""
    network, members = LaneNetwork.of(design.network), design.ensemble.members
    means = np.asarray(codes.mean(axis=0) / 2**design.data.bits, np.float32)
    widths, layers = [len(means), *network.hidden, outputs], len(network.hidden) + 1
    fan_in = per_layer(network.fan_in, [sum(widths)] * layers)
    lanes, random = list(network.lanes), network.wiring == "random"
    if random and layers == 2:
        tiers = [len(tier) for tier in np.array_split(range(widths[1]), min(_TIERS, widths[1]))]
        widths[1:2], fan_in[:1], lanes[:1] = tiers, fan_in[:1] * len(tiers), lanes[:1] * len(tiers)
    graphs = [_random_edges(widths, fan_in, rng) for _ in range(members)] if random else []
    means = np.concatenate([means, np.full(sum(widths[1:]), _HIDDEN_MEAN)], dtype=np.float32)

    result = []
    for k, width in enumerate(widths[1:]):
        reads = slice(0 if random else sum(widths[:k]), sum(widths[: k + 1]))
        shape, hidden = (members, width, reads.stop - reads.start), k < len(widths) - 2
        allowed = np.array([graph[k] for graph in graphs]) if random else np.ones(shape, np.bool_)
        weights = (
            rng.standard_normal(shape, np.float32) * lanes[k] / allowed.sum(axis=2, keepdims=True, dtype=np.float32)
        )
        # Spread the hidden neurons' bends over the data, which matters most when there are few inputs.
        centres = rng.uniform(-0.1, 0.6, shape[:2]) if hidden else np.full(shape[:2], lanes[k] / 2)
        most = shape[2] if random else min(fan_in[k], shape[2])
        if random and allowed.sum(axis=2).max() > lanes[k] * network.phases:
            raise InputError("a neuron has more edges than phases. Raise network.lanes or lower network.fan_in")
        start = weights, centres.astype(np.float32), means[reads], allowed
        result.append(FloatLayer(reads, *start, most, lanes[k], network.phases, hidden, wired=random))
    return result
