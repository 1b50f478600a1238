"""The slave for a narrow AXI4-Stream, on which a row or an answer is a packet of several beats."""

from math import ceil

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.trained import Trained
from bitquorum.hdl.buses.slave import Slave, pass_on
from bitquorum.hdl.cores.ensemble import load_ports
from bitquorum.hdl.logic.pipeline import any_of


class NarrowSlave(Slave):
    """Takes and gives one beat in each clock. A packet has its lowest bits first, and is padded to whole beats.

    A packet that is too short or too long gets no answer, and `dropped` pulses after its last beat. The packet after
    it is read afresh. The load port of a reloadable core is narrow already, and is passed on as it is.
    """

    def __init__(self, trained: Trained) -> None:
        self._width = width = trained.design.fpga.narrow_bits
        rows = {"s_axis_tdata": In(width), "s_axis_tlast": In(1), "s_axis_tvalid": In(1), "s_axis_tready": Out(1)}
        answers = {"m_axis_tdata": Out(width), "m_axis_tlast": Out(1), "m_axis_tvalid": Out(1), "m_axis_tready": In(1)}
        super().__init__(trained.ensemble, rows | answers | {"dropped": Out(1)} | load_ports(trained.ensemble))

    def _gather_rows(self, m: Module) -> None:
        beats = ceil(len(self.rows.payload) / self._width)
        # One set bit says which beat comes next. After too many beats it has been shifted out.
        row, place = Signal(beats * self._width, reset_less=True), Signal(beats, init=1)
        m.d.comb += [self.rows.payload.eq(row), self.s_axis_tready.eq(~self.rows.valid | self.rows.ready)]
        m.d.sync += [self.rows.valid.eq(~self.s_axis_tready), self.dropped.eq(0)]
        with m.If(self.s_axis_tvalid & self.s_axis_tready):
            m.d.sync += row.eq(Cat(row[self._width :], self.s_axis_tdata))
            m.d.sync += place.eq(Mux(self.s_axis_tlast, 1, place << 1))
            with m.If(self.s_axis_tlast):
                m.d.sync += [self.rows.valid.eq(place[-1]), self.dropped.eq(~place[-1])]

    def _scatter_answers(self, m: Module) -> None:
        answer = self.answers.payload
        beats = [answer[start : start + self._width] for start in range(0, len(answer), self._width)]
        place, is_valid, is_last = Signal(len(beats), init=1), Signal(), Signal()
        gated = [Signal(len(beat), reset_less=True, name=f"gated{k}") for k, beat in enumerate(beats)]
        joined, moving = Signal(self._width, reset_less=True), ~self.m_axis_tvalid | self.m_axis_tready
        m.d.comb += [self.answers.ready.eq(moving & place[-1]), self.m_axis_tdata.eq(joined)]
        with m.If(moving):
            # A flip-flop's own clear does the selecting, which leaves only an OR for the LUTs.
            m.d.sync += [each.eq(Mux(picked, beat, 0)) for each, picked, beat in zip(gated, place, beats, strict=True)]
            m.d.sync += [is_valid.eq(self.answers.valid), is_last.eq(place[-1])]
            m.d.sync += [joined.eq(any_of(gated)), self.m_axis_tvalid.eq(is_valid), self.m_axis_tlast.eq(is_last)]
            with m.If(self.answers.valid):
                m.d.sync += place.eq(place.rotate_left(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._gather_rows(m)
        self._scatter_answers(m)
        pass_on(m, load_ports(self.ensemble), self, self.loading)
        return m
