"""The whole core for an ensemble."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.ensemble import FINGERPRINT_BYTES, Ensemble
from bitquorum.hdl.cores.core import Core
from bitquorum.hdl.cores.loader import ReloadableCore
from bitquorum.hdl.cores.sequenced import SequencedCore
from bitquorum.hdl.cores.streaming import StreamingCore
from bitquorum.hdl.spiking.core import SpikingCore


def core_of(ensemble: Ensemble) -> Core:
    """Return the core that suits the ensemble."""
    if ensemble.learns:
        return SpikingCore(ensemble)
    kind = StreamingCore if ensemble.length == 1 else SequencedCore
    return ReloadableCore(ensemble, kind) if ensemble.is_reloadable else kind(ensemble)


def load_ports(ensemble: Ensemble) -> dict[str, wiring.Member]:
    """Return the ports that `core.v` has only if it is reloadable."""
    stream = {"s_load_tdata": In(8), "s_load_tlast": In(1), "s_load_tvalid": In(1), "s_load_tready": Out(1)}
    return stream | {"loaded": Out(1), "weights": Out(8 * FINGERPRINT_BYTES)} if ensemble.is_reloadable else {}


def core_ports(ensemble: Ensemble) -> dict[str, wiring.Member]:
    """Return the ports of `core.v`, besides its clock and reset."""
    rows = {"s_axis_tdata": In(ensemble.row_word.bits), "s_axis_tvalid": In(1), "s_axis_tready": Out(1)}
    answers = {"m_axis_tdata": Out(ensemble.answer_word.bits), "m_axis_tvalid": Out(1), "m_axis_tready": In(1)}
    return rows | answers | load_ports(ensemble)


class AxiStreamCore(wiring.Component):
    """The core as `core.v` has it: with AXI4-Stream's names for its ports, and its words padded to whole bytes."""

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble = ensemble
        super().__init__(core_ports(ensemble))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = core_of(self._ensemble)
        m.d.comb += [
            core.rows.payload.eq(self.s_axis_tdata),
            core.rows.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(core.rows.ready),
            self.m_axis_tdata.eq(core.answers.payload),
            self.m_axis_tvalid.eq(core.answers.valid),
            core.answers.ready.eq(self.m_axis_tready),
        ]
        if self._ensemble.is_reloadable:
            m.d.comb += [
                core.load.payload.byte.eq(self.s_load_tdata),
                core.load.payload.last.eq(self.s_load_tlast),
                core.load.valid.eq(self.s_load_tvalid),
                self.s_load_tready.eq(core.load.ready),
                self.loaded.eq(core.loaded),
                self.weights.eq(core.weights),
            ]
        if not self._ensemble.voter.sends_scores:
            # Nothing reads these wires but the co-simulation, which finds them by name.
            valid, scores = Signal(name="probe_valid"), Signal(len(core.probe.payload.as_value()), name="probe_scores")
            m.d.comb += [valid.eq(core.probe.valid), scores.eq(core.probe.payload)]
        return m
