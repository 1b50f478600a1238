"""The whole core: two AXI4-Stream interfaces around the members and their voter."""

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.hdl import pipeline
from bitquorum.hdl.lead import decisive
from bitquorum.hdl.member import MemberCircuit, accumulate
from bitquorum.hdl.order import OrderStatistics
from bitquorum.hdl.pipeline import Delayed
from bitquorum.hdl.queue import Queue
from bitquorum.hdl.sequencer import Sequencer
from bitquorum.hdl.voter import Voter
from bitquorum.spec import clocks
from bitquorum.spec.ensemble import EarlyStop, Ensemble, Vote
from bitquorum.spec.words import answer_word, row_word


class Core(wiring.Component):
    """One beat in is a row, and one beat out is its answer. `spec.clocks.Clocks` gives the timing."""

    s_axis_tdata: Signal
    s_axis_tvalid: Signal
    s_axis_tready: Signal
    m_axis_tdata: Signal
    m_axis_tvalid: Signal
    m_axis_tready: Signal

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble = ensemble
        super().__init__(
            {
                "s_axis_tdata": In(row_word(ensemble).bits),
                "s_axis_tvalid": In(1),
                "s_axis_tready": Out(1),
                "m_axis_tdata": Out(answer_word(ensemble).bits),
                "m_axis_tvalid": Out(1),
                "m_axis_tready": In(1),
            }
        )

    def _decisive(self, m: Module, stop: EarlyStop, circuits: list[MemberCircuit], idle: Delayed) -> Value:
        ensemble, members = self._ensemble, len(circuits)
        if members == 1:
            totals = [circuits[0].scores.word_select(c, ensemble.score_bits) for c in range(ensemble.outputs)]
        else:
            lanes = ensemble.members[0].layers[-1].lanes
            stopped = idle[clocks.member_clocks(ensemble.members[0]) + clocks.tree(members)]
            totals = []
            for c in range(ensemble.outputs):
                counts = [(circuit.counts.word_select(c, lanes.bit_length()), lanes) for circuit in circuits]
                bits = (members * ensemble.top_score).bit_length()
                totals.append(accumulate(m, pipeline.add(m, counts, f"counts{c}"), stopped, bits, f"total{c}"))
        return Delayed(m, decisive(m, totals, stop.lead), "decisive")[stop.lag - clocks.lead_clocks(ensemble)]

    def elaborate(self, platform: object) -> Module:
        m, ensemble = Module(), self._ensemble
        taken = self.m_axis_tvalid & self.m_axis_tready
        m.submodules.sequencer = sequencer = Sequencer(ensemble)
        m.d.comb += [sequencer.valid.eq(self.s_axis_tvalid), self.s_axis_tready.eq(sequencer.ready)]
        m.d.comb += sequencer.taken.eq(taken)
        # Loading whenever the core is ready keeps `s_axis_tvalid` off this register's wide enable.
        codes = Signal(ensemble.inputs * ensemble.bits, reset_less=True)
        with m.If(sequencer.ready):
            m.d.sync += codes.eq(self.s_axis_tdata)

        circuits = [MemberCircuit(ensemble, member) for member in ensemble.members]
        for index, circuit in enumerate(circuits):
            m.submodules[f"member{index}"] = circuit
            m.d.comb += [circuit.codes.eq(codes), circuit.idle.eq(sequencer.idle)]
            m.d.comb += [circuit.ticks.eq(sequencer.ticks), circuit.begins.eq(sequencer.begins)]
            m.d.comb += circuit.final.eq(sequencer.final)
        idle = Delayed(m, sequencer.idle, "idle", reset=True, init=1)
        if ensemble.early_stop:
            m.d.comb += sequencer.decisive.eq(self._decisive(m, ensemble.early_stop, circuits, idle))

        # `ended[0]` is the clock in which a pass's scores are final, and `finished[0]` the same for a row's last pass.
        lag = clocks.member_clocks(ensemble.members[0])
        ending, pass_ends, row_ends = idle[lag - 1] & ~idle[lag], Signal(), Signal()
        m.d.sync += [pass_ends.eq(ending), row_ends.eq(ending & Delayed(m, sequencer.final, "final")[lag])]
        ended, finished = Delayed(m, pass_ends, "ended", reset=True), Delayed(m, row_ends, "finished", reset=True)

        def queue(name: str, data: Value, load: Value, release: Value, passes: int) -> Queue:
            m.submodules[name] = part = Queue(len(data), passes, clocks.Clocks.of(ensemble).depth)
            m.d.comb += [part.data.eq(data), part.load.eq(load), part.release.eq(release), part.pop.eq(taken)]
            return part

        # Scores move on once the voter has read them, so they reach the output ahead of its verdict.
        read = finished[clocks.scan_period(ensemble) - 1]
        scores = queue("scores", Cat(circuit.scores for circuit in circuits), ended[0], read, ensemble.passes)
        ticks = Const(ensemble.length, len(sequencer.ticks))
        parts = [ticks.replicate(ensemble.passes), scores.out]
        if ensemble.early_stop:
            counted = queue("ticks", Delayed(m, sequencer.ticks, "count")[lag + 1], ended[0], read, ensemble.passes)
            ticks, parts[0] = counted.held[-len(ticks) :], counted.out

        if isinstance(ensemble.voter, Vote):
            m.submodules.voter = voter = Voter(ensemble, ensemble.voter)
            with m.If(ended[1]):
                m.d.sync += (following := Signal(init=1, name="first")).eq(finished[1])
            m.d.comb += [voter.scores.eq(scores.held[-len(voter.scores) :]), voter.ticks.eq(ticks)]
            m.d.comb += [voter.start.eq(ended[1]), voter.first.eq(following)]
            chosen = 1 + voter.chosen_at
            parts.insert(0, queue("choices", voter.choices, ended[chosen], finished[chosen], ensemble.passes).out)
        else:
            m.submodules.voter = voter = OrderStatistics(ensemble)
            m.d.comb += [voter.scores.eq(scores.held), voter.start.eq(finished[1])]

        # The verdict is the last part to arrive, so it alone says that an answer is valid.
        decided = finished[1 + clocks.voter_clocks(ensemble)]
        verdicts = queue("verdicts", voter.verdict, decided, decided, 1)
        m.d.comb += [self.m_axis_tdata.eq(Cat(verdicts.out, *parts)), self.m_axis_tvalid.eq(verdicts.valid)]
        return m
