"""The two voters: one picks a class, and the other picks quantiles. Each knows its verdict, latency and cost."""

from abc import ABC, abstractmethod
from math import ceil
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from bitquorum.spec.answers import Answers, ClassAnswers, ValueAnswers
from bitquorum.spec.pipeline import SCAN_CLOCKS, adder_luts, count_clocks, count_luts, scan_luts, sum_luts, tree_clocks
from bitquorum.spec.record import Record
from bitquorum.spec.scores import ScoreFormat
from bitquorum.spec.words import FieldSize, Word

RANGE_FRACTION_BITS = 8


class _Voter(Record, ABC):
    answers: ClassVar[type[Answers]]
    """The record that holds this voter's answers."""

    @abstractmethod
    def accepts(self, scores: ScoreFormat, stops_early: bool) -> bool:
        """Say whether the voter can read such scores."""

    @abstractmethod
    def verdict_fields(self, scores: ScoreFormat) -> list[FieldSize]:
        """List the fields of an answer that sum up all of the row's votes."""

    @abstractmethod
    def pass_fields(self, scores: ScoreFormat) -> list[FieldSize]:
        """List the fields that an answer holds for each pass."""

    @abstractmethod
    def period(self, scores: ScoreFormat) -> int:
        """Count the fewest clocks between two sets of scores that the voter can follow."""

    @abstractmethod
    def latency(self, scores: ScoreFormat) -> int:
        """Count the clocks from the last pass's scores being held to the verdict."""

    @abstractmethod
    def luts(self, scores: ScoreFormat) -> int:
        """Estimate the LUTs of the voter's circuit."""

    def answer_word(self, scores: ScoreFormat) -> Word:
        """Lay out an answer. The verdict is lowest, so a user who wants no more can leave the rest unconnected."""
        return Word.of(*self.verdict_fields(scores), *self.pass_fields(scores))


class Vote(_Voter):
    """A voter that picks a class. Each pass of each member casts one vote, for its highest score."""

    answers: ClassVar[type[Answers]] = ClassAnswers

    kind: Literal["vote"] = "vote"
    majority: bool
    """Whether votes decide, with the summed score for ties, or the summed score alone. Then the lower class wins."""
    weights: tuple[Annotated[int, Field(ge=1, le=255)], ...]
    """The weight of each member's scores in that sum."""
    review_votes: int = Field(ge=0)
    """An answer with fewer votes than this is flagged."""
    review_range: int | None = Field(None, ge=0)
    """So is one whose winning class's scores span more than this per tick, in units of `2**-RANGE_FRACTION_BITS`."""
    review_lead: int | None = Field(None, ge=1)
    """So is one whose winning class's sum is less than this far ahead of every other class's."""

    def accepts(self, scores: ScoreFormat, stops_early: bool) -> bool:
        return len(self.weights) == scores.members and scores.outputs >= 2

    def verdict_fields(self, scores: ScoreFormat) -> list[FieldSize]:
        return [("class", scores.class_bits, {}), ("votes", scores.votes.bit_length(), {}), ("review", 1, {})]

    def pass_fields(self, scores: ScoreFormat) -> list[FieldSize]:
        votes = {"pass": scores.passes, "member": scores.members}
        return [
            ("choice", scores.class_bits, votes),
            ("ticks", scores.tick_bits, {"pass": scores.passes}),
            ("score", scores.bits, votes | {"class": scores.outputs}),
        ]

    def total_bits(self, scores: ScoreFormat) -> int:
        """Return the width of a class's weighted sum of scores over all votes."""
        return (scores.passes * sum(self.weights) * scores.top).bit_length()

    def period(self, scores: ScoreFormat) -> int:
        return SCAN_CLOCKS + scores.outputs + 2

    def tally_clocks(self, scores: ScoreFormat) -> int:
        """Count the clocks from the first class leaving the scan to its votes and its total being known."""
        counting_votes = scores.outputs + 2 + count_clocks(scores.members)
        adding_scores = tree_clocks(scores.members) + 3
        return max(counting_votes, adding_scores) + 1

    def latency(self, scores: ScoreFormat) -> int:
        checking_lead = 0 if self.review_lead is None else 1
        return SCAN_CLOCKS + self.tally_clocks(scores) + scores.outputs + checking_lead

    def luts(self, scores: ScoreFormat) -> int:
        bits, members, total_bits = scores.bits, scores.members, self.total_bits(scores)
        choosing = members * (scan_luts(scores.outputs, bits) + adder_luts(bits + 1) + 4)
        luts = choosing + count_luts(members) + scores.outputs + 30
        if scores.votes > 1:
            luts += sum_luts([weight * scores.top for weight in self.weights]) + adder_luts(total_bits + 4)
            luts += sum(weight.bit_count() - 1 for weight in self.weights) * 2 * bits
        if scores.passes > 1:
            luts += 2 * total_bits + 40
        if self.review_range is not None:
            comparisons = members if scores.passes > 1 else members - 1
            luts += 2 * comparisons * (adder_luts(bits + 1) + bits) + 3 * bits
        if self.review_lead is not None:
            luts += adder_luts(total_bits + 1) + total_bits + 4
        return luts


class Quantiles(_Voter):
    """A voter that picks the median of all the votes' scores, and four more of their quantiles."""

    answers: ClassVar[type[Answers]] = ValueAnswers

    kind: Literal["quantiles"] = "quantiles"

    @staticmethod
    def ranks(votes: int) -> dict[str, int]:
        """Say where each quantile stands among the sorted scores: it is the first whose share reaches its own."""
        percentages = {"median": 50, "p10": 10, "p90": 90, "min": 0, "max": 100}
        return {name: max(0, ceil(votes * percent / 100) - 1) for name, percent in percentages.items()}

    def accepts(self, scores: ScoreFormat, stops_early: bool) -> bool:
        return scores.outputs == 1 and not stops_early

    def verdict_fields(self, scores: ScoreFormat) -> list[FieldSize]:
        return [(name, scores.bits, {}) for name in self.ranks(scores.votes)]

    def pass_fields(self, scores: ScoreFormat) -> list[FieldSize]:
        return [
            ("ticks", scores.tick_bits, {"pass": scores.passes}),
            ("score", scores.bits, {"pass": scores.passes, "member": scores.members}),
        ]

    def period(self, scores: ScoreFormat) -> int:
        return SCAN_CLOCKS + scores.votes + 2

    def latency(self, scores: ScoreFormat) -> int:
        ranking = 2 + count_clocks(scores.votes)
        return SCAN_CLOCKS + ranking + 1 + scores.votes

    def luts(self, scores: ScoreFormat) -> int:
        comparing = adder_luts(scores.bits + 1)
        ranking = scan_luts(scores.votes, scores.bits) + scores.votes * (comparing + 1) + count_luts(scores.votes)
        return ranking + len(set(self.ranks(scores.votes).values())) * (comparing + 4)


Voter = Annotated[Vote | Quantiles, Field(discriminator="kind")]
