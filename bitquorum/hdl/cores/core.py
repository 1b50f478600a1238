"""The ports that a core has, however it is built."""

from amaranth import Module, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.hdl.front_end import FrontEndCircuit
from bitquorum.hdl.kinds import circuit_of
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
