"""The whole core: the sequencer, the members, and the back end that answers."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bitquorum.hdl.answerer import Answerer
from bitquorum.hdl.early_stop import ClassTotals, Lead
from bitquorum.hdl.kinds import circuit_of
from bitquorum.hdl.layouts import DelayedControl, array, word_layout
from bitquorum.hdl.pipeline import Delayed
from bitquorum.hdl.scores import Accumulators
from bitquorum.hdl.sequencer import Sequencer
from bitquorum.spec.clocks import Clocks
from bitquorum.spec.ensemble import EarlyStop, Ensemble


class Core(wiring.Component):
    """Takes a stream of `rows`, and gives the stream of their `answers` in order.

    A row is an array of codes, and an answer is a struct with the fields of `Ensemble.answer_word`.
    `spec.clocks.Clocks` gives the timing.
    """

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble = ensemble
        super().__init__(
            {
                "rows": In(stream.Signature(array(ensemble.bits, ensemble.inputs))),
                "answers": Out(stream.Signature(word_layout(ensemble.answer_word))),
            }
        )

    def _decisive(self, m: Module, stop: EarlyStop, counters: list[Accumulators]) -> Value:
        """Say whether the lead was decisive after the tick that began `stop.lag` clocks ago."""
        sizes = self._ensemble.scores
        if sizes.members == 1:
            totals, summing = counters[0].scores, Accumulators.latency
        else:
            m.submodules.totals = summer = ClassTotals(sizes)
            m.d.comb += [summer.counts.eq(Cat(each.counts for each in counters)), summer.idle.eq(counters[0].idle)]
            totals, summing = summer.totals, summer.latency
        m.submodules.lead = lead = Lead(sizes.outputs, len(totals[0]), stop.lead)
        m.d.comb += lead.totals.eq(totals)
        known = self._ensemble.members[0].latency + summing + lead.latency
        return Delayed(m, lead.decisive, "decisive")[stop.lag - known]

    def elaborate(self, platform: object) -> Module:
        m, ensemble = Module(), self._ensemble
        sizes, clocks, stop = ensemble.scores, Clocks.of(ensemble), ensemble.early_stop

        lag = stop.lag if stop else None
        m.submodules.sequencer = sequencer = Sequencer(self.rows.payload.shape(), sizes.length, clocks, lag)
        wiring.connect(m, wiring.flipped(self.rows), sequencer.rows)
        m.d.comb += sequencer.taken.eq(self.answers.valid & self.answers.ready)
        control, counted = DelayedControl(m, sequencer.control), ensemble.members[0].latency

        counters = []
        for index, member in enumerate(ensemble.members):
            m.submodules[f"member{index}"] = circuit = circuit_of(member, sizes.passes, sizes.tick_bits)
            m.submodules[f"scores{index}"] = counter = Accumulators(sizes.starts, sizes.count_bits, sizes.bits)
            m.d.comb += [circuit.codes.eq(sequencer.codes), circuit.control.eq(sequencer.control)]
            m.d.comb += [counter.counts.eq(circuit.counts), counter.idle.eq(control.idle[counted])]
            counters.append(counter)
        if stop:
            m.d.comb += sequencer.decisive.eq(self._decisive(m, stop, counters))

        # The scores are final in the clock after a pass's last counts.
        last_counts, ended, last = control.idle[counted - 1] & ~control.idle[counted], Signal(), Signal()
        m.d.sync += [ended.eq(last_counts), last.eq(last_counts & control.final[counted])]

        m.submodules.answerer = answerer = Answerer(ensemble.voter, sizes, clocks.depth, stops_early=stop is not None)
        m.d.comb += [
            answerer.scores.eq(Cat(counter.scores for counter in counters)),
            answerer.ticks.eq(control.ticks[counted + Accumulators.latency]),
            answerer.ended.eq(ended),
            answerer.last.eq(last),
        ]
        wiring.connect(m, answerer.answers, wiring.flipped(self.answers))
        return m


class AxiStreamCore(wiring.Component):
    """The core as `core.v` has it: with AXI4-Stream's names for its ports, and its words padded to whole bytes."""

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble = ensemble
        super().__init__(
            {
                "s_axis_tdata": In(ensemble.row_word.bits),
                "s_axis_tvalid": In(1),
                "s_axis_tready": Out(1),
                "m_axis_tdata": Out(ensemble.answer_word.bits),
                "m_axis_tvalid": Out(1),
                "m_axis_tready": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = Core(self._ensemble)
        m.d.comb += [
            core.rows.payload.eq(self.s_axis_tdata),
            core.rows.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(core.rows.ready),
            self.m_axis_tdata.eq(core.answers.payload),
            self.m_axis_tvalid.eq(core.answers.valid),
            core.answers.ready.eq(self.m_axis_tready),
        ]
        return m
