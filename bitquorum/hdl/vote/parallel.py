"""From the members' scores to a class, for a new row in every clock."""

from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib.wiring import Out

from bitquorum.circuit.pipeline import compare_clocks, count_clocks, tournament_clocks
from bitquorum.circuit.scores import ScoreFormat
from bitquorum.circuit.voter import RANGE_FRACTION_BITS, ParallelVote
from bitquorum.hdl.logic import pipeline
from bitquorum.hdl.logic.layouts import NOTHING, Loaded, array
from bitquorum.hdl.logic.pipeline import Delayed, Number, at_least, compare, register
from bitquorum.hdl.vote.tally import Extreme, WeightedSum
from bitquorum.hdl.vote.voter import VoterCircuit


class _Entrant(NamedTuple):
    key: Value
    payload: Value
    number: Value
    """The entrant's place within its part of the tournament. Each round adds a bit."""


def _tournament(m: Module, keys: list[Value], payloads: list[Value], name: str) -> _Entrant:
    """Return the first entrant with the highest key, `tournament_clocks` later."""
    comparing = compare_clocks(len(keys[0]))

    def match(first: _Entrant, second: _Entrant) -> _Entrant:
        firsts, seconds = ([Delayed(m, value, name) for value in entrant] for entrant in (first, second))
        upset = compare(m, seconds[0], firsts[0], f"{name}_upset")
        key, payload, number = (Mux(upset, b[comparing], a[comparing]) for a, b in zip(firsts, seconds, strict=True))
        return _Entrant(*(register(m, value, name) for value in (key, payload, Cat(number, upset))))

    def bye(entrant: _Entrant) -> _Entrant:
        key, payload, number = (Delayed(m, value, name)[comparing + 1] for value in entrant)
        return _Entrant(key, payload, Cat(number, Const(0, 1)))

    entrants = [_Entrant(key, payload, Cat()) for key, payload in zip(keys, payloads, strict=True)]
    while len(entrants) > 1:
        pairs = (entrants[start : start + 2] for start in range(0, len(entrants), 2))
        entrants = [match(*pair) if len(pair) == 2 else bye(*pair) for pair in pairs]
    return entrants[0]


class ParallelVoteCircuit(VoterCircuit):
    """Looks at all the classes at once. It is a plain pipeline, so it needs neither `start` nor `last`.

    scores --+-- a tournament for each member -- votes --+
             +-- WeightedSum ------------------- total --+-- a tournament -- the winner's lead
             +-- Extreme ----------------------- range --+
    """

    def __init__(self, voter: ParallelVote, sizes: ScoreFormat, loaded: Loaded = NOTHING) -> None:
        self._voter, self._sizes, self._loaded = voter, sizes, loaded
        self._tallied = voter.tally_clocks(sizes)
        super().__init__(voter, sizes, choices=Out(array(sizes.class_bits, sizes.members)))

    def pass_results(self) -> dict[str, tuple[Value, int]]:
        sizes = self._sizes
        chosen = tournament_clocks(sizes.outputs, sizes.bits) if sizes.members > 1 else self.latency
        return {"choice": (self.choices, chosen)}

    def _by_class(self) -> list[Value]:
        return [Cat(scores[number] for scores in self.scores[0]) for number in range(self._sizes.outputs)]

    def _totals(self, m: Module) -> list[Value]:
        totals, weights = [], self._loaded.constant("weights", self._voter.weights)
        for number, scores in enumerate(self._by_class()):
            m.submodules[f"summer{number}"] = summer = WeightedSum(self._sizes, weights)
            m.d.comb += summer.scores.eq(scores)
            totals.append(Delayed(m, summer.total, "total")[self._tallied - summer.latency])
        return totals

    def _votes(self, m: Module) -> list[Value]:
        sizes = self._sizes
        for member, (scores, choice) in enumerate(zip(self.scores[0], self.choices, strict=True)):
            m.d.comb += choice.eq(_tournament(m, list(scores), [Cat() for _ in scores], f"choice{member}").number)
        counted = tournament_clocks(sizes.outputs, sizes.bits) + 1 + count_clocks(sizes.members)
        ayes = (register(m, Cat(each == number for each in self.choices), "ayes") for number in range(sizes.outputs))
        return [Delayed(m, pipeline.count(m, list(each), "votes"), "votes")[self._tallied - counted] for each in ayes]

    def _too_wide(self, m: Module, review_range: int) -> list[Value]:
        limit, flags = review_range * self._sizes.length >> RANGE_FRACTION_BITS, []
        for number, scores in enumerate(self._by_class()):
            highest, lowest = Extreme(self._sizes, pipeline.higher), Extreme(self._sizes, pipeline.lower)
            m.submodules[f"highest{number}"], m.submodules[f"lowest{number}"] = highest, lowest
            m.d.comb += [highest.scores.eq(scores), lowest.scores.eq(scores)]
            span = register(m, highest.extreme - lowest.extreme, "span", self._sizes.bits)
            flags.append(Delayed(m, at_least(span, limit + 1), "too_wide")[self._tallied - highest.latency - 1])
        return flags

    def _is_close(self, m: Module, totals: list[Value], winning_total: Value, lead: Number) -> Value:
        """Say whether a second class is within `lead` of the winner, `ParallelVote.lead_clocks` after it is known."""
        known, bits = tournament_clocks(len(totals), self._voter.key_bits(self._sizes)), len(winning_total)
        lowered = register(m, winning_total - lead, "lowered")
        bar, is_below_zero = Delayed(m, lowered[:bits], "bar"), Delayed(m, lowered[-1], "below_zero")
        rivals = (Delayed(m, Delayed(m, total, "waiting")[known + 1], "rival") for total in totals)
        near = [compare(m, rival, bar, "near") | is_below_zero[compare_clocks(bits)] for rival in rivals]
        return at_least(pipeline.count(m, near, "rivals"), 2)

    def elaborate(self, platform: object) -> Module:
        m, voter, sizes = Module(), self._voter, self._sizes
        totals = self._totals(m)
        # A lone member's vote always goes to the highest total.
        votes = self._votes(m) if sizes.members > 1 else [Const(1, 1) for _ in totals]
        flags = [~at_least(each, voter.review_votes) for each in votes]
        if voter.review_range is not None and sizes.members > 1:
            flags = [few | wide for few, wide in zip(flags, self._too_wide(m, voter.review_range), strict=True)]

        votes_decide = voter.majority and sizes.members > 1
        keys = [Cat(total, each) if votes_decide else total for total, each in zip(totals, votes, strict=True)]
        winner = _tournament(m, keys, [Cat(each, flag) for each, flag in zip(votes, flags, strict=True)], "winner")
        verdict = Delayed(m, Cat(winner.number, winner.payload), "verdict")[voter.lead_clocks(sizes)]
        m.d.comb += self.verdict.eq(verdict)
        if voter.review_lead is not None:
            lead = self._loaded.constant("review_lead", voter.review_lead)
            is_close = self._is_close(m, totals, winner.key[: len(totals[0])], lead)
            m.d.comb += self.verdict.review.eq(verdict[-1] | is_close)
        if sizes.members == 1:
            m.d.comb += self.choices.eq(self.verdict["class"])
        return m
