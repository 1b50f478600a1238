"""From the members' scores to a class, for a new row in every clock."""

from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib.wiring import Out

from bitquorum.circuit.pace import Pace
from bitquorum.circuit.pipeline import compare_clocks, count_clocks, tournament_clocks
from bitquorum.circuit.scores import ScoreFormat
from bitquorum.circuit.vote.classes import RANGE_FRACTION_BITS, ParallelVote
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


def _tournament(m: Module, keys: list[Value], payloads: list[Value], name: str, pace: Pace) -> _Entrant:
    """Return the first entrant with the highest key, `tournament_clocks` steps later."""
    comparing = compare_clocks(len(keys[0]))

    def match(first: _Entrant, second: _Entrant) -> _Entrant:
        firsts, seconds = ([Delayed(m, value, name, pace=pace) for value in entrant] for entrant in (first, second))
        upset = compare(m, seconds[0], firsts[0], f"{name}_upset", pace)
        key, payload, number = (Mux(upset, b[comparing], a[comparing]) for a, b in zip(firsts, seconds, strict=True))
        picked = key, payload, Cat(number, upset)
        return _Entrant(*(register(m, value, name, pace=pace.after(comparing)) for value in picked))

    def bye(entrant: _Entrant) -> _Entrant:
        key, payload, number = (Delayed(m, value, name, pace=pace)[comparing + 1] for value in entrant)
        return _Entrant(key, payload, Cat(number, Const(0, 1)))

    entrants = [_Entrant(key, payload, Cat()) for key, payload in zip(keys, payloads, strict=True)]
    while len(entrants) > 1:
        pairs = (entrants[start : start + 2] for start in range(0, len(entrants), 2))
        entrants = [match(*pair) if len(pair) == 2 else bye(*pair) for pair in pairs]
        pace = pace.after(comparing + 1)
    return entrants[0]


class ParallelVoteCircuit(VoterCircuit):
    """Looks at all the classes at once. It is a plain pipeline, so it needs neither `start` nor `last`.

    scores --+-- a tournament for each member -- votes --+
             +-- WeightedSum ------------------- total --+-- a tournament -- the winner's lead
             +-- Extreme ----------------------- range --+
    """

    def __init__(self, voter: ParallelVote, sizes: ScoreFormat, loaded: Loaded = NOTHING) -> None:
        self._voter, self._sizes, self._loaded = voter, sizes, loaded
        self._pace, self._tallied = voter.pace, len(voter.tally_steps(sizes))
        super().__init__(voter, sizes, choices=Out(array(sizes.class_bits, sizes.members)))

    def pass_results(self) -> dict[str, tuple[Value, int]]:
        sizes = self._sizes
        chosen = self._pace.clocks(tournament_clocks(sizes.outputs, sizes.bits)) if sizes.members > 1 else self.latency
        return {"choice": (self.choices, chosen)}

    def _once_tallied(self, m: Module, value: Value, name: str, steps: int) -> Value:
        """Make a value that is known after so many steps wait for the rest of the tally."""
        return Delayed(m, value, name, pace=self._pace.after(steps))[self._tallied - steps]

    def _by_class(self) -> list[Value]:
        return [Cat(scores[number] for scores in self.scores[0]) for number in range(self._sizes.outputs)]

    def _totals(self, m: Module) -> list[Value]:
        totals, weights = [], self._loaded.constant("weights", self._voter.weights)
        for number, scores in enumerate(self._by_class()):
            m.submodules[f"summer{number}"] = summer = WeightedSum(self._sizes, weights, self._pace)
            m.d.comb += summer.scores.eq(scores)
            totals.append(self._once_tallied(m, summer.total, "total", summer.latency))
        return totals

    def _votes(self, m: Module) -> list[Value]:
        sizes = self._sizes
        for member, (scores, choice) in enumerate(zip(self.scores[0], self.choices, strict=True)):
            winner = _tournament(m, list(scores), [Cat() for _ in scores], f"choice{member}", self._pace)
            m.d.comb += choice.eq(winner.number)
        chosen, votes = tournament_clocks(sizes.outputs, sizes.bits), []
        for number in range(sizes.outputs):
            ayes = register(m, Cat(each == number for each in self.choices), "ayes", pace=self._pace.after(chosen))
            count = pipeline.count(m, list(ayes), "votes", self._pace.after(chosen + 1))
            votes.append(self._once_tallied(m, count, "votes", chosen + 1 + count_clocks(sizes.members)))
        return votes

    def _too_wide(self, m: Module, review_range: int) -> list[Value]:
        limit, flags = review_range * self._sizes.length >> RANGE_FRACTION_BITS, []
        for number, scores in enumerate(self._by_class()):
            highest, lowest = (Extreme(self._sizes, pick, self._pace) for pick in (pipeline.higher, pipeline.lower))
            m.submodules[f"highest{number}"], m.submodules[f"lowest{number}"] = highest, lowest
            m.d.comb += [highest.scores.eq(scores), lowest.scores.eq(scores)]
            span = register(
                m, highest.extreme - lowest.extreme, "span", self._sizes.bits, self._pace.after(highest.latency)
            )
            flags.append(self._once_tallied(m, at_least(span, limit + 1), "too_wide", highest.latency + 1))
        return flags

    def _is_close(self, m: Module, totals: list[Value], winning_total: Value, lead: Number) -> Value:
        """Say whether a second class is within `lead` of the winner, `ParallelVote.lead_steps` after it is known."""
        known, bits = tournament_clocks(len(totals), self._voter.key_bits(self._sizes)), len(winning_total)
        choosing = self._pace.after(self._tallied)
        lowered, pace = (
            register(m, winning_total - lead, "lowered", pace=choosing.after(known)),
            choosing.after(known + 1),
        )
        bar = Delayed(m, lowered[:bits], "bar", pace=pace)
        is_below_zero = Delayed(m, lowered[-1], "below_zero", pace=pace)[compare_clocks(bits)]
        waiting = (Delayed(m, total, "waiting", pace=choosing)[known + 1] for total in totals)
        near = [compare(m, Delayed(m, each, "rival", pace=pace), bar, "near", pace) | is_below_zero for each in waiting]
        return at_least(pipeline.count(m, near, "rivals", pace.after(compare_clocks(bits))), 2)

    def elaborate(self, platform: object) -> Module:
        m, voter, sizes = Module(), self._voter, self._sizes
        totals = self._totals(m)
        # A lone member's vote always goes to the highest total.
        votes = self._votes(m) if sizes.members > 1 else [Const(1, 1) for _ in totals]
        flags = [~at_least(each, voter.review_votes) for each in votes]
        if voter.review_range is not None and sizes.members > 1:
            flags = [few | wide for few, wide in zip(flags, self._too_wide(m, voter.review_range), strict=True)]

        if voter.novel_below is not None:
            are_novel = (~at_least(total, voter.novel_below) for total in totals)
            flags = [Cat(flag | is_novel, is_novel) for flag, is_novel in zip(flags, are_novel, strict=True)]

        votes_decide = voter.majority and sizes.members > 1
        keys = [Cat(total, each) if votes_decide else total for total, each in zip(totals, votes, strict=True)]
        payloads = [Cat(each, flag) for each, flag in zip(votes, flags, strict=True)]
        winner = _tournament(m, keys, payloads, "winner", self._pace.after(self._tallied))
        checking = self._pace.after(self._tallied + tournament_clocks(sizes.outputs, voter.key_bits(sizes)))
        verdict = Delayed(m, Cat(winner.number, winner.payload), "verdict", pace=checking)[len(voter.lead_steps(sizes))]
        m.d.comb += self.verdict.eq(verdict)
        if voter.review_lead is not None:
            lead = self._loaded.constant("review_lead", voter.review_lead)
            is_close = self._is_close(m, totals, winner.key[: len(totals[0])], lead)
            m.d.comb += self.verdict.review.eq(self.verdict.shape()(verdict).review | is_close)
        if sizes.members == 1:
            m.d.comb += self.choices.eq(self.verdict["class"])
        return m
