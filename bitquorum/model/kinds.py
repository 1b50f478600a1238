"""The model of each kind of neuron."""

from collections.abc import Sequence
from pkgutil import resolve_name

from bitquorum.circuit.member import Member
from bitquorum.model.member import Members

_MODELS = {
    "lanes": "bitquorum.model.lanes.member:LaneMembers",
    "table": "bitquorum.model.table.member:TableMembers",
    "spiking": "bitquorum.model.spiking.member:SpikingMembers",
}
"""Each is imported when it is first needed, since lanes need numba, which would slow the start of every command."""


def model_of(members: Sequence[Member]) -> Members:
    """Return the model that runs these members."""
    model: Members = resolve_name(_MODELS[members[0].kind])(members)
    return model
