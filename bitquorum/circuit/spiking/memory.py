"""Reading a spiking core's memory back. A row asks for one part of one neuron, and each member gives its own."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.member import MEMORY_BITS
from bitquorum.circuit.spiking.member import SpikingMember

_PART = np.dtype(f"<u{MEMORY_BITS // 8}")


def spiking_members(ensemble: Ensemble) -> list[SpikingMember]:
    """Return the members of an ensemble that learns."""
    return [SpikingMember.of(member) for member in ensemble.members]


def requests(ensemble: Ensemble) -> list[bytes]:
    """Return the rows that read all of the memory: each neuron's parts in turn, and last the state of the LFSR."""
    first = SpikingMember.of(ensemble.shape)
    places = [*np.ndindex(first.neurons, first.parts - 1), (0, first.parts - 1)]
    neurons, parts = np.transpose(places)
    words = np.zeros((len(places), ensemble.inputs), np.uint16)
    return ensemble.pack_rows(words, read=1, neuron=neurons, part=parts)


def contents(ensemble: Ensemble) -> NDArray[np.int64]:
    """Return the `memory` field that each of the `requests` should get, with shape (requests, members)."""
    columns = []
    for member in spiking_members(ensemble):
        packed = member.neuron_word.pack(
            {"weights": np.array(member.weights), "threshold": np.array(member.thresholds)}
        )
        padded = b"".join(word.ljust((member.parts - 1) * _PART.itemsize, b"\0") for word in packed)
        columns.append([*np.frombuffer(padded, _PART).tolist(), member.learning_state])
    return np.transpose(columns)


def with_contents(ensemble: Ensemble, memory: NDArray[np.int64]) -> Ensemble:
    """Return the ensemble that a core holds if it answers the `requests` with this `memory`."""
    members = []
    for member, column in zip(spiking_members(ensemble), memory.T, strict=True):
        padded = column[:-1].astype(_PART).reshape(member.neurons, -1)
        fields = member.neuron_word.unpack([word.tobytes()[: member.neuron_word.size] for word in padded])
        members.append(member.having_learned(fields["weights"], fields["threshold"], int(column[-1])))
    return ensemble.replaced(members=tuple(members))
