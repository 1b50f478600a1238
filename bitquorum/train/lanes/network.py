"""Networks in floating point that keep to the hardware's limits, with all members on the first axis.

A neuron with L lanes, whose bias has the whole part f, takes values from f to f + L. Around the middle of that
range it is `sum(w * (x - 1/2)) + b / 2`, and it fits its lanes exactly when `sum(|w|) + |b| <= L`. That sum is
its load, and `b` is its offset.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.words import Codes
from bitquorum.errors import InputError
from bitquorum.settings.network import LaneNetwork, per_layer
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train.lanes import kernels
from bitquorum.train.objective import Floats

_TIERS = 3
"""Random wiring cuts a lone hidden layer into this many, so that its neurons can feed each other."""
_HIDDEN_MEAN = 0.3


@dataclass
class FloatLayer:
    """One layer of every member. Its value is `weights @ (x - means) + centres`, where x is the streams it `reads`."""

    reads: slice
    weights: Floats
    """The shape is (members, neurons, streams read). Pruned weights keep learning, so that they can come back."""
    centres: Floats
    means: Floats
    """Centring the inputs keeps a step on the weights from moving the bias."""
    allowed: NDArray[np.bool_]
    fan_in: int
    lanes: int
    phases: int
    hidden: bool
    wired: bool = False
    """Whether `allowed` is the member's own graph. Then every edge keeps a phase, so no neuron is cut off."""
    mask: NDArray[np.bool_] = field(init=False)
    biases: Floats = field(init=False)
    """The whole part of each neuron's bias."""

    def __post_init__(self) -> None:
        self.weights = self.weights * self.allowed
        self.mask = self.allowed.copy()
        self.biases = np.zeros_like(self.centres)
        self.choose_biases()

    @property
    def kept(self) -> Floats:
        """The weights, with 0 for the pruned ones."""
        return self.weights * self.mask

    @property
    def _arrays(self) -> kernels.Arrays:
        return kernels.Arrays(self.weights, self.mask, self.centres, self.biases + self.lanes / 2, 0.5 - self.means)

    def choose_biases(self) -> None:
        """Move the whole part of each bias out of the lanes. An output neuron keeps all of it in its lanes."""
        if self.hidden:
            at_half = self.centres + self.kept @ (0.5 - self.means)
            self.biases = np.round(at_half - self.lanes / 2).clip(1 - self.lanes, 0)

    def shrink(self) -> None:
        """Scale each overloaded neuron down until it fits."""
        arrays = self._arrays
        kernels.shrink(arrays, kernels.loads(arrays)[0], float(self.lanes))

    def prune(self, fan_in: int, spreads: Floats) -> None:
        """Keep the `fan_in` weights that move each neuron most, given the spread of each stream it reads."""
        if fan_in < self.weights.shape[2]:
            effect = np.abs(self.weights) * (spreads[:, None, :] + 1e-3)
            order = np.argpartition(-effect, fan_in - 1, axis=2)[:, :, :fan_in]
            self.mask[:] = False
            np.put_along_axis(self.mask, order, True, axis=2)
            self.mask &= self.allowed

    def quantised(self) -> tuple[Floats, Floats]:
        """Return the weights in whole phases, and how many idle phases carry 1. Together they fit the lanes."""
        return kernels.quantised(self._arrays, int(self.wired), self.lanes, self.phases)

    def affine(self, quantise: bool) -> tuple[Floats, Floats]:
        """Return the weights and centres for a forward pass."""
        if not quantise:
            return self.kept, self.centres
        weights, ones = self.quantised()
        centres = self.biases + (ones + np.maximum(-weights, 0).sum(axis=2) + weights @ self.means) / self.phases
        return weights / np.float32(self.phases), centres

    def follow_limit(self, weights_gradient: Floats, centres_gradient: Floats) -> None:
        """Where a full neuron wants to grow, turn its gradient along the limit, so that its weights compete."""
        arrays = self._arrays
        kernels.follow_limit(arrays, *kernels.loads(arrays), float(self.lanes), weights_gradient, centres_gradient)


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


def untrained(design: ResolvedDesign, codes: Codes, outputs: int, rng: np.random.Generator) -> list[FloatLayer]:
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
