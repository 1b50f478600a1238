"""Giving neurons the labels of the rows that they have come to stand for."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.spiking.member import SpikingMember
from bitquorum.model.spiking.learning import neuron_matches

_MOST_ROWS = 100_000
NAMING_ROWS = 1000
"""This many rows are matched at once."""


def named(member: SpikingMember, codes: NDArray[np.uint16], labels: NDArray[np.intp]) -> SpikingMember:
    """Give each neuron the label that it wins most often among these rows.

    The row that it matches best settles a tie. That also names a neuron that wins none, as many do if labels are few.
    """
    codes, labels = codes[:_MOST_ROWS], labels[:_MOST_ROWS]
    batches = np.array_split(codes, len(codes) // NAMING_ROWS + 1)
    matches = np.concatenate([neuron_matches(member, batch) for batch in batches])
    wins = np.zeros((member.neurons, member.outputs))
    np.add.at(wins, (matches.argmax(axis=1), labels), 1)
    wins[np.arange(member.neurons), labels[matches.argmax(axis=0)]] += 0.5
    return member.replaced(names=tuple(wins.argmax(axis=1).tolist()))
