"""The core for passes of one tick, which takes rows as fast as its voter can follow."""

from amaranth import Cat, Module, Signal, Value

from bitquorum.circuit.clocks import CREDIT_CLOCKS, Clocks
from bitquorum.circuit.pace import FULL, Pace
from bitquorum.hdl.cores.core import Core
from bitquorum.hdl.kinds import voter_circuit_of
from bitquorum.hdl.logic.buffer import Level
from bitquorum.hdl.logic.pipeline import Delayed, any_of, plus, register
from bitquorum.hdl.vote.voter import flagged


class StreamingCore(Core):
    """One pipeline that never stalls, and a buffer after it.

    A stall would have to reach every flip-flop within a clock. So a row is accepted only if the buffer is sure to have
    room for its answer. A core without backpressure needs no buffer.
    """

    def _admit(self, m: Module, clocks: Clocks) -> Delayed:
        """Drive `rows.ready`, and return the past of the rows being accepted."""
        accepted = Delayed(m, self.rows.valid & self.rows.ready, "accepted", reset=True)
        reasons_to_wait = [accepted[ago] for ago in range(clocks.gap)]
        if self._ensemble.backpressure:
            taken = Delayed(m, self.answers.valid & self.answers.ready, "taken", reset=True)
            # A few more rows come in before `ready` can fall, so it falls that much sooner.
            m.submodules.in_flight = in_flight = Level(threshold=clocks.depth - CREDIT_CLOCKS + 1, most=clocks.depth)
            m.d.comb += [in_flight.up.eq(accepted[1]), in_flight.down.eq(taken[1])]
            reasons_to_wait.append(in_flight.reached)
        if reasons_to_wait:
            m.d.sync += self.rows.ready.eq(~any_of(reasons_to_wait))
        else:
            m.d.comb += self.rows.ready.eq(1)
        return accepted

    def _scores(self, m: Module, codes: Value) -> Value:
        """Return every member's scores for the row that has come through the members."""
        sizes, scores = self._ensemble.scores, []
        pace = FULL if self._ensemble.registers_scores else Pace(unregistered=(0,))
        for index in range(sizes.members):
            circuit = self._add_member(m, index)
            m.d.comb += circuit.codes.eq(codes)
            for count, start in zip(circuit.counts, self._starts, strict=True):
                scores.append(register(m, plus(count, start), "score", sizes.bits, pace))
        return Cat(scores)

    def elaborate(self, platform: object) -> Module:
        m, ensemble = Module(), self._ensemble
        clocks, scored = Clocks.of(ensemble), 1 + ensemble.shape.latency + ensemble.registers_scores
        accepted, row = self._admit(m, clocks), Signal(self.rows.payload.shape().size, reset_less=True)
        # Between rows the pipeline keeps the last one, so that whatever else is on the port makes nothing toggle.
        # A slow voter also needs the scores to stay until the next row is accepted.
        with m.If(accepted[0] if clocks.gap else self.rows.valid):
            m.d.sync += row.eq(self.rows.payload)
        front_end = self._add_front_end(m, row)
        scores = self._scores(m, front_end.codes)
        m.d.comb += [self.probe.payload.eq(scores), self.probe.valid.eq(accepted[scored])]

        m.submodules.voter = voter = voter_circuit_of(ensemble.voter, ensemble.scores, self._loaded)
        m.d.comb += [voter.scores.eq(scores), voter.ticks.eq(1)]
        m.d.comb += [voter.start.eq(accepted[scored]), voter.last.eq(accepted[scored])]
        answer = Signal(self.answers.payload.shape())
        outside = Delayed(m, front_end.out_of_range, "outside")[scored + voter.latency - 1 - front_end.latency]
        m.d.comb += answer.as_value().eq(flagged(voter.verdict, outside))
        if ensemble.front_end:
            m.d.comb += answer["out_of_range"].eq(outside)
        for name, (value, latency) in voter.pass_results().items():
            m.d.comb += answer[name].eq(Delayed(m, Value.cast(value), name)[voter.latency - latency])
        if ensemble.voter.sends_scores:
            m.d.comb += answer["score"].eq(Delayed(m, scores, "scores")[voter.latency])

        if ensemble.backpressure:
            self._offer(m, answer, accepted[scored + voter.latency], clocks.depth)
        else:
            m.d.comb += [self.answers.payload.eq(answer), self.answers.valid.eq(accepted[scored + voter.latency])]
            m.d.comb += self.answers.payload["ticks"].eq(1)
        return m
