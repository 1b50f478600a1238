"""How ticks become clocks. The model counts ticks only; the hardware pads its pipeline to these figures."""

from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from bitquorum.spec.ensemble import Ensemble, Vote
from bitquorum.spec.member import Layer, Member

Ticks = TypeVar("Ticks", int, NDArray[np.int64])

ENCODER = 2
"""From a draw to the input streams."""
SCAN = 2
"""From asking for one of a set of held scores to having it."""
COUNT_GROUP = 7
"""Bits that are counted in one clock."""


def tree(leaves: int) -> int:
    """Clocks through a binary tree that takes one for each level."""
    return (leaves - 1).bit_length()


def count(bits: int) -> int:
    """Clocks to count how many of `bits` bits are set."""
    return 1 + tree(-(-bits // COUNT_GROUP))


def is_tabled(layer: Layer) -> bool:
    """Whether a neuron is small enough to count its lanes and step its state in one clock, as a truth table."""
    return layer.lanes <= 3 and 0 < layer.state_bits <= 3


def layer_clocks(layer: Layer) -> int:
    """From the streams that a layer reads to its own streams, or to its counts if it is the last."""
    return 2 if is_tabled(layer) else 1 + count(layer.lanes) + bool(layer.state_bits)


def member_clocks(member: Member) -> int:
    """From a tick's draws to the output neurons' counts."""
    return ENCODER + sum(map(layer_clocks, member.layers))


def scan_period(ensemble: Ensemble) -> int:
    """The fewest clocks between two sets of scores that the voter can follow."""
    return (ensemble.outputs if isinstance(ensemble.voter, Vote) else ensemble.votes) + SCAN + 2


def shortest_pass(ensemble: Ensemble) -> int:
    """The fewest clocks from the start of one pass to the next. Each mask must be drawn, and reach every layer."""
    member, clocks = ensemble.members[0], scan_period(ensemble)
    if member.dropout:
        clocks = max(clocks, -(-member.hidden // member.dropout.per_step) + 3, member_clocks(member) + 1)
    return clocks


def lead_clocks(ensemble: Ensemble) -> int:
    """From a tick's draws to knowing whether the lead was decisive after it."""
    return member_clocks(ensemble.members[0]) + tree(len(ensemble.members)) + 1 + tree(ensemble.outputs) + 1


def least_lag(ensemble: Ensemble) -> int:
    """The ticks that are already under way when the core learns that it may stop. They all count."""
    return max(lead_clocks(ensemble), shortest_pass(ensemble) - 2)


def tally_clocks(ensemble: Ensemble) -> int:
    """From the first of the held scores leaving the scan to that class's votes and total being known."""
    members = len(ensemble.members)
    return max(ensemble.outputs + 2 + count(members), tree(members) + 3) + 1


def voter_clocks(ensemble: Ensemble) -> int:
    """From the scores of the last pass being held to the verdict."""
    if isinstance(ensemble.voter, Vote):
        return SCAN + tally_clocks(ensemble) + ensemble.outputs
    return SCAN + 2 + count(ensemble.votes) + 1 + ensemble.votes


@dataclass(frozen=True)
class Clocks:
    """The core's timing while its answers are taken as soon as they are offered."""

    gap: int
    """Clocks after each pass in which no tick runs and the states are cleared."""
    tail: int
    """Clocks from the core being ready for the next row to this row's answer."""
    depth: int
    """Rows that may be in the core at once. It is enough for rows to follow each other with no wait."""
    passes: int

    @classmethod
    def of(cls, ensemble: Ensemble) -> Self:
        fewest = min(ensemble.length, ensemble.early_stop.lag + 1) if ensemble.early_stop else ensemble.length
        gap = max(1, shortest_pass(ensemble) - fewest)
        to_verdict = member_clocks(ensemble.members[0]) + 2 - gap + voter_clocks(ensemble)
        depth = 2
        # A row's place is free three clocks after its answer has come through a queue of this depth.
        while (depth - 1) * ensemble.passes * (fewest + gap) < to_verdict + depth + 3:
            depth += 1
        return cls(gap, to_verdict + depth, depth, ensemble.passes)

    def interval(self, ticks: Ticks) -> Ticks:
        """From accepting a row that runs `ticks` ticks in all its passes to accepting the next."""
        return ticks + self.passes * self.gap

    def latency(self, ticks: Ticks) -> Ticks:
        """From the clock in which that row is accepted to the first in which its answer is valid."""
        return self.interval(ticks) + self.tail
