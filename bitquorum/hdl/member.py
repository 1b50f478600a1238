"""The ports that a member's circuit has, whatever kind of neuron it is made of."""

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.member import Member
from bitquorum.hdl.logic.layouts import array, control_layout, write_layout


class MemberCircuit(wiring.Component):
    """A member that runs one tick in each clock that is not idle.

    Parameters
    ----------
    member: The network and its sources.
    passes: The passes of one row.
    tick_bits: The width of `control.ticks`.

    Ports
    -----
    codes: The row. It stays the same from a row's first tick to the clock after its last.
    control: What to do in this clock.
    counts: Each output's count, `latency` clocks after its tick.
    write: This replaces weights, and is there only if the member has `rams`.
    """

    def __init__(self, member: Member, passes: int, tick_bits: int) -> None:
        self.passes, self.tick_bits = passes, tick_bits
        self.latency = member.latency
        super().__init__(
            {
                "codes": In(array(member.bits, member.inputs)),
                "control": In(control_layout(tick_bits)),
                "counts": Out(array(member.top_count.bit_length(), member.outputs)),
            }
            | ({"write": In(write_layout(member.rams))} if member.rams else {})
        )
