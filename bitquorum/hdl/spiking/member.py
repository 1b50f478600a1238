"""One member of spiking neurons. They take turns on one circuit, which sees all the inputs at once.

clock  0          1         2          3        4
       address -> block -> neuron --> spikes -> agreeing -> adder tree -> matches -> the best of each name,
                  RAM      and draws     |                                           and the winner
                   ^                     +----> the neuron after learning
                   +--------------------------------+
"""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.member import MEMORY_BITS
from bitquorum.circuit.spiking.member import THRESHOLD_FRACTION_BITS, SpikingMember
from bitquorum.circuit.words import Word
from bitquorum.hdl.logic.layouts import array, word_layout
from bitquorum.hdl.logic.pipeline import Delayed, add_bits, exceeds, less, register, table
from bitquorum.hdl.source import Draws, leap
from bitquorum.hdl.spiking.learning import decayed, raised, stepped
from bitquorum.hdl.spiking.schedule import step_layout
from bitquorum.hdl.vote.scan import best

_READ, _SPIKED, _WRITTEN = 2, 3, 4
"""The clocks from a step's start to its neuron being in a register, to its spikes, and to writing it back."""
_IN_BLOCK_RAM = {"ram_style": "block", "no_rw_check": 1}
"""What is read in the clock in which the same neuron is written is never used."""


class SpikingMemberCircuit(wiring.Component):
    """A member with its weights and thresholds in block RAM. No part of it has a reset.

    Ports
    -----
    codes, row: The codes, and the fields for learning. They stay the same until the last neuron has been written.
    start: A pulse comes with a row's first step.
    step: What to start on in this clock.
    scores: Each output's best matches. They are final `matching_clocks + 2` clocks after the last tick.
    memory: By then this holds the part that the row asked to read, from before it was learned, or else 0.
    """

    def __init__(self, member: SpikingMember) -> None:
        self._member, row = member, word_layout(Word.of(*member.learning_fields))
        inputs = {
            "codes": In(array(member.bits, member.inputs)),
            "row": In(row),
            "start": In(1),
            "step": In(step_layout(member)),
        }
        super().__init__(inputs | {"scores": Out(array(member.match_bits, member.outputs)), "memory": Out(MEMORY_BITS)})

    def _draws(self, m: Module, steps: Delayed, state: Value) -> list[Value]:
        """Return one draw for each source: a tick's, or else one for learning."""
        member, step, draws = self._member, steps[_READ - 1], []
        for index, source in enumerate(member.sources):
            m.submodules[f"source{index}"] = drawn = Draws(source, 1, len(step.ticks))
            m.d.comb += [drawn.control.idle.eq(~step.matching | step.last_tick), drawn.control.ticks.eq(step.ticks)]
            draws.append(register(m, Mux(step.writing, state.word_select(index, member.bits), drawn.draw), "draw"))
        return draws

    def _matches(self, m: Module, steps: Delayed, agreeing: list[Value]) -> Value:
        """Add up the inputs that agree with their weights over a neuron's ticks."""
        count = add_bits(m, agreeing, [0] * len(agreeing), "agreed")
        total, clocks = Signal(self._member.match_bits, reset_less=True), self._member.matching_clocks
        is_first = register(m, steps[clocks - 2].ticks == 1, "is_first")
        m.d.sync += total.eq(Mux(is_first, 0, total) + count)
        return total

    def _keep_best_of_each_name(self, m: Module, step: Value, matches: Value) -> None:
        member, held = self._member, register(m, matches, "held")
        names = table(step.neuron, member.outputs, lambda n: 1 << member.names[n] if n < member.neurons else 0)
        is_named = register(m, Mux(step.last_tick, names, 0), "is_named")
        for name, score in enumerate(self.scores):
            most = Signal(len(score), reset_less=True, name=f"most{name}")
            with m.If(self.start):
                m.d.sync += most.eq(0)
            with m.Elif(is_named[name] & less(most, held)):
                m.d.sync += most.eq(held)
            m.d.comb += score.eq(most)

    def _winner(self, m: Module, step: Value, matches: Value, threshold: Value) -> Value:
        """Return the first neuron whose matches are furthest above its threshold."""
        # Adding the inverted threshold subtracts it, and keeps every key positive.
        key = register(m, Mux(step.last_tick, matches + ~threshold[THRESHOLD_FRACTION_BITS:], 0), "key")
        return best(m, key, register(m, step.neuron, "rival"), self.start, "winner").payload

    def _read_back(self, m: Module, step: Value, neuron: Value, state: Value) -> None:
        padding = Const(0, (self._member.parts - 1) * MEMORY_BITS - len(neuron))
        part = Signal(MEMORY_BITS, reset_less=True)
        is_asked = register(m, self.row["read"] & step.matching & (step.neuron == self.row["neuron"]), "is_asked")
        with m.If(self.start):
            m.d.sync += part.eq(0)
        with m.Elif(is_asked):
            m.d.sync += part.eq(Cat(neuron, padding, state).word_select(self.row["part"], MEMORY_BITS))
        m.d.comb += self.memory.eq(part)

    def _ram(self, m: Module) -> tuple[memory.ReadPort, memory.WritePort]:
        member = self._member
        neurons = [{"weights": own, "threshold": at} for own, at in zip(member.weights, member.thresholds, strict=True)]
        layout = word_layout(member.neuron_word)
        words = [layout.const(neuron).as_bits() for neuron in neurons]
        m.submodules.ram = ram = memory.Memory(shape=layout.size, depth=len(words), init=words, attrs=_IN_BLOCK_RAM)
        return ram.read_port(), ram.write_port()

    def elaborate(self, platform: object) -> Module:
        m, member = Module(), self._member
        steps, (reader, writer) = Delayed(m, self.step, "step"), self._ram(m)
        state = Signal(member.learning_lfsr.width, init=member.learning_state, reset_less=True, name="learning_state")
        m.d.comb += reader.addr.eq(self.step.neuron)
        neuron = word_layout(member.neuron_word)(register(m, reader.data, "neuron"))
        self._read_back(m, steps[_READ - 1], neuron.as_value(), state)

        draws = self._draws(m, steps, state)
        input_spikes, weight_spikes = (
            register(m, Cat(exceeds(value, draws[k % len(draws)]) for k, value in enumerate(values)), name)
            for name, values in (("input_spikes", self.codes), ("weight_spikes", neuron.weights))
        )
        matches = self._matches(m, steps, list(register(m, ~(input_spikes ^ weight_spikes), "agreeing")))
        matched = steps[member.matching_clocks]
        self._keep_best_of_each_name(m, matched, matches)
        threshold = Delayed(m, neuron.threshold, "threshold")[member.matching_clocks - _READ]
        winner = self._winner(m, matched, matches, threshold)

        fires = register(m, steps[_READ].writing & (steps[_READ].neuron == winner), "fires")
        weights = (register(m, weight, "weight") for weight in neuron.weights)
        learned = Cat(
            *(stepped(*each, fires) for each in zip(weights, input_spikes, weight_spikes, strict=True)),
            raised(member, register(m, decayed(member, neuron.threshold), "decayed", member.threshold_bits), fires),
        )
        m.d.comb += [writer.addr.eq(steps[_WRITTEN].neuron), writer.data.eq(register(m, learned, "learned"))]
        m.d.comb += writer.en.eq(register(m, steps[_SPIKED].writing & self.row["learn"], "is_learning"))
        with m.If(steps[_SPIKED].last_write & self.row["learn"]):
            m.d.sync += state.eq(leap(member.learning_lfsr, state))
        return m
