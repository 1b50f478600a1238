"""Members of spiking neurons, as they answer rows without learning from them."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.spiking.member import SpikingMember
from bitquorum.circuit.words import Codes
from bitquorum.model.member import Disturbance, Members, Runs

_BATCH_ROWS = 1024


def spikes(values: NDArray[np.integer], draws: NDArray[np.int64]) -> NDArray[np.int8]:
    """Return the spikes of codes or weights, whose last axis is the inputs, for draws whose last axis is the sources.

    The result has the other axes of `values`, then those of `draws`, and then the inputs.
    """
    by_input = draws[..., np.arange(values.shape[-1]) % draws.shape[-1]]
    return np.asarray(np.expand_dims(values, tuple(range(-draws.ndim, -1))) > by_input).view(np.int8)


def signs(bits: NDArray[np.int8]) -> NDArray[np.float32]:
    """Put all of each row's or neuron's spikes in one line, with 1 for a spike and -1 for none."""
    return np.asarray(2 * bits.reshape(len(bits), prod(bits.shape[1:])) - 1, np.float32)


def matches(inputs: NDArray[np.float32], weights: NDArray[np.float32]) -> NDArray[np.int32]:
    """Count the spikes and silences that each row shares with each neuron, from the `signs` of both."""
    return np.asarray((inputs @ weights.T + weights.shape[1]) / 2, np.int32)


def best_by_name(member: SpikingMember, by_neuron: NDArray[Any]) -> NDArray[Any]:
    """Return the highest value of each output's neurons, or 0 if it has none. `by_neuron` is (rows, neurons)."""
    names = np.array(member.names)
    return np.stack([by_neuron[:, names == name].max(axis=1, initial=0) for name in range(member.outputs)], axis=1)


class SpikingMembers(Members):
    """The circuit takes one neuron after another. This takes one tick after another, which comes to the same scores."""

    def __init__(self, members: Sequence[SpikingMember]) -> None:
        self._members = members
        self._weights = [np.array(member.weights) for member in members]

    def batch_rows(self, runs: Runs) -> int:
        return _BATCH_ROWS

    def running_scores(
        self, codes: Codes, runs: Runs, ticks: Sequence[int], disturb: Disturbance | None = None
    ) -> Iterator[NDArray[np.int32]]:
        matched = np.zeros((len(runs.members), len(codes), len(self._weights[0])), np.int32)
        for start, stop in zip([0, *ticks], ticks, strict=False):
            for own, member, draws in zip(matched, runs.members, runs.draws, strict=True):
                for drawn in draws.T[start:stop]:
                    inputs, weights = spikes(codes, drawn), spikes(self._weights[member], drawn)
                    own += matches(signs(disturb(inputs.T).T if disturb else inputs), signs(weights))
            by_run = zip(runs.members, matched, strict=True)
            yield np.stack([best_by_name(self._members[member], own).T for member, own in by_run])

    def exact_rates(self, codes: Codes) -> NDArray[np.float64]:
        """A code and a weight use the same draws, so their spikes differ on just the draws that lie between them."""
        from scipy.spatial.distance import cdist

        rates = [
            best_by_name(member, member.inputs - cdist(codes, weights, "cityblock") / (1 << member.bits))
            for member, weights in zip(self._members, self._weights, strict=True)
        ]
        return np.stack(rates, axis=1)

    def connections(self, member: int) -> list[NDArray[np.float64]]:
        return [self._weights[member].astype(np.float64)]
