"""The block that takes spiking members through a row."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.spiking.member import SpikingMember
from bitquorum.hdl.logic.pipeline import Delayed


def step_layout(member: SpikingMember) -> data.StructLayout:
    """Return the struct that says what the members start on in this clock.

    - `neuron` is the one that they read.
    - `matching` is set for each tick. `ticks` counts a neuron's from 1, and `last_tick` marks the last.
    - `writing` is set for the one clock in which the neuron learns, and `last_write` marks the last neuron's.
    """
    counters = {"neuron": range(member.neurons), "ticks": member.length.bit_length()}
    return data.StructLayout(counters | dict.fromkeys(("matching", "last_tick", "writing", "last_write"), 1))


class Schedule(wiring.Component):
    """Runs every neuron's ticks, waits for the winner to be known, and then visits every neuron once more.

    It ignores the reset, so that a row is never half learned.

    Ports
    -----
    start: A pulse starts a row in the next clock.
    step: What the members do.
    matched: A pulse marks the last neuron's last tick.
    """

    def __init__(self, member: SpikingMember) -> None:
        self._member = member
        super().__init__({"start": In(1), "step": Out(step_layout(member)), "matched": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, member, step = Module(), self._member, self.step
        neuron, ticks = Signal.like(step.neuron, reset_less=True), Signal(len(step.ticks), init=1, reset_less=True)
        matching, last_tick, writing = (
            Signal(reset_less=True, name=name) for name in ("matching", "last_tick", "writing")
        )
        is_last_neuron = neuron == member.neurons - 1
        m.d.comb += [
            step.neuron.eq(neuron),
            step.ticks.eq(ticks),
            step.matching.eq(matching),
            step.last_tick.eq(last_tick),
        ]
        m.d.comb += [step.writing.eq(writing), step.last_write.eq(writing & is_last_neuron)]
        m.d.comb += self.matched.eq(last_tick & is_last_neuron)

        m.d.sync += matching.eq(self.start | matching & ~self.matched)
        m.d.sync += ticks.eq(Mux(matching & ~last_tick, ticks + 1, 1))
        m.d.sync += last_tick.eq(matching & (ticks == member.length - 1))
        # The first neuron is read early, so that it meets the winner's number as soon as that is known.
        begins_writing = Delayed(m, self.matched, "matched")[member.matching_clocks - 1]
        m.d.sync += writing.eq(begins_writing | writing & ~is_last_neuron)
        with m.If(last_tick | writing):
            m.d.sync += neuron.eq(Mux(is_last_neuron, 0, neuron + 1))
        return m
