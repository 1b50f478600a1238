"""The voter of a core for signals whose windows are far enough apart."""

from typing import Literal

from bitquorum.circuit.pipeline import COUNT_GROUP, Costs, comparator_luts, tree_clocks
from bitquorum.circuit.scores import ScoreFormat
from bitquorum.circuit.vote.classes import Vote


class RunningVote(Vote):
    """A vote that is given the members' scores for one class in each clock, and keeps only the best so far.

    It is the smallest vote, since the plain sum of the scores decides, and the classes go by only once.
    """

    kind: Literal["running vote"] = "running vote"

    def accepts(self, scores: ScoreFormat, stops_early: bool) -> bool:
        is_plain = not self.majority and set(self.most_weights) == {1} and self.review_range is None
        is_small = scores.passes == 1 and scores.members <= COUNT_GROUP
        return self._has_classes(scores) and is_plain and is_small and not stops_early

    def period(self, scores: ScoreFormat) -> int:
        return scores.outputs + 1

    def follows_windows(self, scores: ScoreFormat, stride: int) -> bool:
        return stride >= self.period(scores)

    def latency(self, scores: ScoreFormat) -> int:
        """Count the clocks from the first class's scores to the verdict."""
        counting_votes = scores.members > 1
        return tree_clocks(scores.members) + scores.outputs + 1 + counting_votes

    def luts(self, costs: Costs, scores: ScoreFormat) -> int:
        total_bits, members = self.total_bits(scores), scores.members
        luts = costs.adder(total_bits + 1) + 2 * scores.class_bits + 4
        luts += (self.review_lead is not None) * 2 * comparator_luts(total_bits) // 3
        if members > 1:
            luts += costs.total([scores.top] * members) + costs.count(members)
            luts += members * (costs.adder(scores.bits + 1) + scores.class_bits + 1) + scores.class_bits
        return luts

    def flip_flops(self, scores: ScoreFormat) -> int:
        total_bits, members = self.total_bits(scores), scores.members
        count = total_bits * (2 if self.review_lead else 1) + 3 * scores.class_bits + 3
        if members > 1:
            waiting = self.latency(scores) - scores.outputs
            count += members * (total_bits + scores.bits + (1 + waiting) * scores.class_bits) + 3 * scores.class_bits
        return count
