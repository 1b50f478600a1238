"""The circuit of each kind of neuron."""

from collections.abc import Callable
from typing import Any

from bitquorum.hdl.lanes.member import LaneMemberCircuit
from bitquorum.hdl.member import MemberCircuit
from bitquorum.spec.member import Member

_CIRCUITS: dict[str, Callable[[Any, int, int], MemberCircuit]] = {"lanes": LaneMemberCircuit}


def circuit_of(member: Member, passes: int, tick_bits: int) -> MemberCircuit:
    """Return the circuit that runs this member."""
    return _CIRCUITS[member.kind](member, passes, tick_bits)
