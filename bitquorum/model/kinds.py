"""The model of each kind of neuron."""

from collections.abc import Callable, Sequence
from typing import Any

from bitquorum.circuit.member import Member
from bitquorum.model.lanes.member import LaneMembers
from bitquorum.model.member import Members
from bitquorum.model.spiking.member import SpikingMembers
from bitquorum.model.table.member import TableMembers

_MODELS: dict[str, Callable[[Any], Members]] = {"lanes": LaneMembers, "table": TableMembers, "spiking": SpikingMembers}


def model_of(members: Sequence[Member]) -> Members:
    """Return the model that runs these members."""
    return _MODELS[members[0].kind](members)
