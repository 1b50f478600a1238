"""From the members' scores, which come one class at a time, to a class."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.pipeline import tree_clocks
from bitquorum.circuit.scores import ScoreFormat
from bitquorum.circuit.vote.running import RunningVote
from bitquorum.circuit.words import Word
from bitquorum.hdl.logic.layouts import array, word_layout
from bitquorum.hdl.logic.pipeline import Delayed, Term, add, at_least, compress, register
from bitquorum.hdl.vote.tally import Choices, ClearLeader


class RunningVoteCircuit(wiring.Component):
    """Keeps the leading class while the classes go by, and each member's own beside it.

    Ports
    -----
    scores: Every member's score for one class after another.
    start: A pulse comes in the clock before the first class.
    verdict, choices: These are there for one clock, `latency` clocks after the first class.
    """

    def __init__(self, voter: RunningVote, sizes: ScoreFormat) -> None:
        self._voter, self._sizes, self.latency = voter, sizes, voter.latency(sizes)
        super().__init__(
            {
                "scores": In(array(sizes.bits, sizes.members)),
                "start": In(1),
                "verdict": Out(word_layout(Word.of(*voter.verdict_fields(sizes)))),
                "choices": Out(array(sizes.class_bits, sizes.members)),
            }
        )

    def _is_novel(self, m: Module, total: Value, start: Value, bound: int) -> Value:
        """Say, when the leader is known, that no class has reached a bound."""
        is_novel = Signal(reset_less=True)
        m.d.sync += is_novel.eq(Mux(start, 1, is_novel & ~at_least(total, bound)))
        return register(m, is_novel, "was_novel")

    def elaborate(self, platform: object) -> Module:
        m, voter, sizes = Module(), self._voter, self._sizes
        adding = tree_clocks(sizes.members)
        total = add(m, [Term(score, sizes.top) for score in self.scores], "total")
        start = Delayed(m, self.start, "start", reset=True)[adding]
        m.submodules.lead = lead = ClearLeader(sizes, len(total), voter.review_lead or 1)
        m.d.comb += [lead.total.eq(total), lead.start.eq(start)]
        winner, is_close = lead.leader, ~lead.is_clear if voter.review_lead else Const(0, 1)
        is_novel = Const(0, 1) if voter.novel_below is None else self._is_novel(m, total, start, voter.novel_below)
        if sizes.members == 1:
            votes = Const(1, 1)
            m.d.comb += self.choices.eq(winner)
        else:
            m.submodules.chooser = chooser = Choices(sizes)
            m.d.comb += [chooser.scores.eq(self.scores), chooser.start.eq(self.start)]
            choices = [Delayed(m, choice, "choice") for choice in chooser.choices]
            votes = compress(m, list(register(m, Cat(each[adding + 1] == winner for each in choices), "ayes")))
            winner, is_close, is_novel = (register(m, each, "decided") for each in (winner, is_close, is_novel))
            m.d.comb += self.choices.eq(Cat(each[adding + 2] for each in choices))
        review = ~at_least(votes, voter.review_votes) | is_close | is_novel
        m.d.comb += [self.verdict["class"].eq(winner), self.verdict.votes.eq(votes), self.verdict.review.eq(review)]
        if voter.novel_below is not None:
            m.d.comb += self.verdict.novel.eq(is_novel)
        return m
