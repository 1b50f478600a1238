"""The ports that a core has, however it is built."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.hdl.front_end import FrontEndCircuit
from bitquorum.hdl.kinds import circuit_of
from bitquorum.hdl.logic.buffer import Buffer
from bitquorum.hdl.logic.layouts import NOTHING, Loaded, array, word_layout
from bitquorum.hdl.member import MemberCircuit


class Core(wiring.Component):
    """An ensemble in hardware. `circuit.clocks.Clocks` gives its timing.

    Parameters
    ----------
    ensemble: The members and their voter.
    loaded: What a loader drives, if there is one.

    Ports
    -----
    rows: The stream of rows. Each is a struct with the fields of `Ensemble.row_word`. Without backpressure,
        nobody looks at its `ready`, and a row that comes too soon is ignored.
    answers: The stream of their answers, in order. Each is a struct with the fields of `Ensemble.answer_word`.
    probe: Each pass's scores as they go to the voter, for checking. Left unconnected, it costs nothing.
    """

    def __init__(self, ensemble: Ensemble, loaded: Loaded = NOTHING, /, **more_ports: wiring.Member) -> None:
        self._ensemble, self._loaded, sizes = ensemble, loaded, ensemble.scores
        self._starts = loaded.constant("starts", sizes.starts)
        super().__init__(
            {
                "rows": In(stream.Signature(word_layout(ensemble.row_word))),
                "answers": Out(
                    stream.Signature(word_layout(ensemble.answer_word), always_ready=not ensemble.backpressure)
                ),
                "probe": Out(stream.Signature(array(sizes.bits, sizes.members, sizes.outputs), always_ready=True)),
                **more_ports,
            }
        )

    def _add_front_end(self, m: Module, row: Value) -> FrontEndCircuit:
        """Add the front end to `m`. It reads the register that holds the `row`."""
        m.submodules.front_end = front_end = FrontEndCircuit(self._ensemble)
        m.d.comb += front_end.row.eq(row)
        return front_end

    def _add_member(self, m: Module, index: int) -> MemberCircuit:
        """Add one member's circuit to `m`, with its RAMs joined to the loader."""
        sizes, member = self._ensemble.scores, self._ensemble.members[index]
        m.submodules[f"member{index}"] = circuit = circuit_of(member, sizes.passes, sizes.tick_bits)
        if member.rams:
            m.d.comb += circuit.write.eq(self._loaded.writes[index])
        return circuit

    def _offer(self, m: Module, answer: Value, is_valid: Value, depth: int) -> None:
        """Keep up to `depth` answers until they are taken. A field that is constant, or copies another, takes no room.

        A lone answer waits in a register, which takes a clock. More wait in a `Buffer`.
        """
        sent, implied = self.answers.payload, self._ensemble.implied_fields
        stored = {
            name: Signal(field.width, name=name, reset_less=True) for name, field in sent.shape() if name not in implied
        }
        word = Cat(answer[name] for name in stored)
        if depth == 1:
            with m.If(is_valid):
                m.d.sync += Cat(stored.values()).eq(word)
            m.d.sync += self.answers.valid.eq(is_valid | self.answers.valid & ~self.answers.ready)
        else:
            m.submodules.buffer = buffer = Buffer(len(word), depth)
            m.d.comb += [buffer.written.payload.eq(word), buffer.written.valid.eq(is_valid)]
            m.d.comb += [self.answers.valid.eq(buffer.words.valid), buffer.words.ready.eq(self.answers.ready)]
            m.d.comb += Cat(stored.values()).eq(buffer.words.payload)
        m.d.comb += [sent[name].eq(value) for name, value in stored.items()]
        m.d.comb += [sent[name].eq(stored[each] if isinstance(each, str) else each) for name, each in implied.items()]
