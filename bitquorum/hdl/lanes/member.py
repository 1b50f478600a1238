"""One member of lane neurons, with its sources, encoders and layers."""

from amaranth import Cat, Module, Signal, Value

from bitquorum.circuit.lanes.member import LaneMember
from bitquorum.circuit.source import Source
from bitquorum.hdl.lanes.encoder import Encoders
from bitquorum.hdl.lanes.layer import LayerCircuit
from bitquorum.hdl.logic.layouts import DelayedControl
from bitquorum.hdl.logic.pipeline import Delayed
from bitquorum.hdl.member import MemberCircuit
from bitquorum.hdl.source import Draws, Masks


def _held_in_clear(m: Module, control: DelayedControl, clock: int, dropped: Value) -> Signal:
    """Return each neuron's clear for the stage at `clock`. A dropped neuron is one that is never let out of it."""
    cleared = Signal(len(dropped), init=-1, reset_less=True)
    stopped, beginning = control.idle[clock - 1], control.begins[clock - 1]
    with m.If(stopped):
        m.d.sync += cleared.eq(-1)
    with m.Elif(beginning):
        m.d.sync += cleared.eq(dropped)
    return cleared


class LaneMemberCircuit(MemberCircuit):
    """The encoders and the layers form one pipeline, through which a tick moves one stage in each clock."""

    def __init__(self, member: LaneMember, passes: int, tick_bits: int) -> None:
        self._member = member
        super().__init__(member, passes, tick_bits)

    def elaborate(self, platform: object) -> Module:
        m, member = Module(), self._member
        control = DelayedControl(m, self.control)

        def draws_at(clock: int, source: Source, name: str) -> Draws:
            m.submodules[name] = draws = Draws(source, self.passes, self.tick_bits)
            control.drive(draws.control, clock)
            return draws

        if member.dropout:
            m.submodules.masks = masks = Masks(member.dropout, member.hidden)
            m.d.comb += [masks.begins.eq(self.control.begins), masks.final.eq(self.control.final)]

        m.submodules.encoders = encoders = Encoders(member.inputs, member.bits)
        m.d.comb += [encoders.codes.eq(self.codes), encoders.draw.eq(draws_at(0, member.source, "input_source").coming)]

        # Each group of streams is listed with its numbers, its past, and the clock of the tick in which it appears.
        clock = encoders.latency
        groups = [(range(member.inputs), Delayed(m, encoders.streams, "inputs"), clock)]

        def stream(number: int) -> Value:
            """A stream that skips layers waits, so that every lane sees the same tick."""
            numbers, past, appears = next(group for group in groups if number in group[0])
            return past[clock - appears][number - numbers.start]

        for index, (layer, span) in enumerate(zip(member.layers, member.spans(), strict=True)):
            m.submodules[f"layer{index}"] = circuit = LayerCircuit(layer)
            m.d.comb += circuit.streams.eq(Cat(stream(number) for number in circuit.reads))
            m.d.comb += circuit.phase.eq(draws_at(clock - 1, layer.source, f"phase_source{index}").draw)
            clock += circuit.latency
            if not layer.is_hidden:
                m.d.comb += self.counts.eq(circuit.out)
                continue
            if member.dropout:
                dropped = masks.dropped[span.start - member.inputs : span.stop - member.inputs]
                m.d.comb += circuit.clear.eq(_held_in_clear(m, control, clock - 1, dropped))
            else:
                m.d.comb += circuit.clear.eq(control.idle[clock - 1].replicate(len(span)))
            groups.append((span, Delayed(m, circuit.out, f"hidden{index}"), clock))
        return m
