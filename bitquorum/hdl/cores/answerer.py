"""The back end of the core, which holds the scores, has them voted on, and queues the answer."""

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.scores import ScoreFormat
from bitquorum.circuit.vote.kinds import Voter
from bitquorum.hdl.kinds import voter_circuit_of
from bitquorum.hdl.logic.buffer import Queue
from bitquorum.hdl.logic.layouts import NOTHING, Loaded, array, word_layout
from bitquorum.hdl.logic.pipeline import Delayed
from bitquorum.hdl.vote.voter import VoterCircuit, flagged


class Answerer(wiring.Component):
    """Gathers the fields of each answer as they become known. Each field waits in a queue of its own.

    Parameters
    ----------
    voter, sizes: What decides, and from which scores.
    depth: The answers that may be on their way at once.
    stops_early: Whether passes vary in length. If they do not, `ticks` is not read.
    loaded: Any of the voter's constants that are in registers.

    Ports
    -----
    scores, ticks: One pass's results, which are read in the clock of `ended`.
    ended: A pulse says that a pass's scores are final.
    last: This pulses with `ended` if the pass is its row's last.
    out_of_range: This is read with `last`. It sets the flags of the row's verdict.
    was_out_of_range: This belongs to the answer that is offered.
    answers: The stream of answers. One is valid `1 + voter.latency + depth` clocks after `last`, unless earlier
        ones are still waiting.
    """

    def __init__(
        self, voter: Voter, sizes: ScoreFormat, depth: int, stops_early: bool, loaded: Loaded = NOTHING
    ) -> None:
        self._loaded = loaded
        self._voter, self._sizes, self._depth, self._stops_early = voter, sizes, depth, stops_early
        super().__init__(
            {
                "scores": In(array(sizes.bits, sizes.members, sizes.outputs)),
                "ticks": In(sizes.tick_bits),
                "ended": In(1),
                "last": In(1),
                "out_of_range": In(1),
                "was_out_of_range": Out(1),
                "answers": Out(stream.Signature(word_layout(voter.answer_word(sizes)))),
            }
        )

    def _until_decided(self, m: Module, last: Delayed, voter: VoterCircuit) -> Value:
        """Keep `out_of_range` until the verdict comes. One register holds it until the next row can arrive."""
        flag = self.out_of_range
        for clocks in range(0, 1 + voter.latency, voter.period):
            kept = Signal(reset_less=True, name="outside")
            with m.If(last[clocks]):
                m.d.sync += kept.eq(flag)
            flag = kept
        return flag

    def elaborate(self, platform: object) -> Module:
        m, sizes, answer = Module(), self._sizes, self.answers.payload
        ended, last = Delayed(m, self.ended, "ended", reset=True), Delayed(m, self.last, "last", reset=True)

        def queue(name: str, value: Value, load: Value, release: Value, passes: int) -> Queue:
            m.submodules[f"{name}_queue"] = part = Queue(len(Value.cast(value)), passes, self._depth)
            m.d.comb += [part.data.eq(value), part.load.eq(load), part.release.eq(release)]
            m.d.comb += part.pop.eq(self.answers.valid & self.answers.ready)
            return part

        # The voter reads the first register of the scores' queue, so it starts one clock after that is loaded.
        m.submodules.voter = voter = voter_circuit_of(self._voter, sizes, self._loaded)
        m.d.comb += [voter.start.eq(ended[1]), voter.last.eq(last[1])]

        # The scores move on once the voter has read them, so they reach the output ahead of its verdict.
        have_been_read = last[voter.period - 1]
        scores = queue("score", self.scores, ended[0], have_been_read, sizes.passes)
        m.d.comb += voter.scores.eq(scores.held)
        if self._voter.sends_scores:
            m.d.comb += answer["score"].eq(scores.out)

        if self._stops_early:
            ticks = queue("ticks", self.ticks, ended[0], have_been_read, sizes.passes)
            m.d.comb += [voter.ticks.eq(ticks.held[-sizes.tick_bits :]), answer["ticks"].eq(ticks.out)]
        else:
            length = Const(sizes.length, sizes.tick_bits)
            m.d.comb += [voter.ticks.eq(length), answer["ticks"].eq(length.replicate(sizes.passes))]

        for name, (value, latency) in voter.pass_results().items():
            m.d.comb += answer[name].eq(queue(name, value, ended[1 + latency], last[1 + latency], sizes.passes).out)

        # The verdict is the last part to arrive, so it alone says that an answer is valid.
        decided = last[1 + voter.latency]
        outside = self._until_decided(m, last, voter)
        verdicts = queue("verdict", Cat(flagged(voter.verdict, outside), outside), decided, decided, 1)
        m.d.comb += Cat(answer.as_value()[: len(verdicts.out) - 1], self.was_out_of_range).eq(verdicts.out)
        m.d.comb += self.answers.valid.eq(verdicts.valid)
        return m
