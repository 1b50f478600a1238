"""What the slaves of all buses have in common."""

from collections.abc import Mapping

from amaranth import Module, ResetSignal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.hdl.cores.ensemble import load_ports
from bitquorum.hdl.verilog import core_instance


class Slave(wiring.Component):
    """Has a bus on one side, and a core's two streams on the other.

    Ports
    -----
    rows: The words that go to the core.
    answers: The words that come from it.
    flush: A pulse resets the core.
    loading: The other end of the ports that only a reloadable core has, under their names in `core.v`.
    """

    def __init__(self, ensemble: Ensemble, bus_ports: Mapping[str, wiring.Member]) -> None:
        self.ensemble, self.bus_ports = ensemble, dict(bus_ports)
        rows, answers = (stream.Signature(word.bits) for word in (ensemble.row_word, ensemble.answer_word))
        to_core = {"rows": Out(rows), "answers": In(answers), "loading": In(wiring.Signature(load_ports(ensemble)))}
        super().__init__({**bus_ports, **to_core, "flush": Out(1)})


def pass_on(m: Module, ports: Mapping[str, wiring.Member], outer: object, inner: object) -> None:
    """Join the ports of an inner block to those of the same names on the block around it."""
    for name, port in ports.items():
        outside, inside = getattr(outer, name), getattr(inner, name)
        m.d.comb += inside.eq(outside) if port.flow == In else outside.eq(inside)


class BehindSlave(wiring.Component):
    """The Verilog module `core` behind a slave. Its ports are those of the slave's bus."""

    def __init__(self, slave: Slave, core: str) -> None:
        self._slave, self._core = slave, core
        super().__init__(slave.bus_ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.slave = slave = self._slave
        m.submodules.core, core = core_instance(self._core, slave.ensemble, ResetSignal() | slave.flush)
        pass_on(m, slave.bus_ports, self, slave)
        pass_on(m, load_ports(slave.ensemble), slave.loading, core)
        m.d.comb += [
            core.s_axis_tdata.eq(slave.rows.payload),
            core.s_axis_tvalid.eq(slave.rows.valid),
            slave.rows.ready.eq(core.s_axis_tready),
            slave.answers.payload.eq(core.m_axis_tdata),
            slave.answers.valid.eq(core.m_axis_tvalid),
            core.m_axis_tready.eq(slave.answers.ready),
        ]
        return m
