"""Where the registers stand in a pipeline that has no feedback.

Such a pipeline is a row of steps, each a LUT or two deep. The fastest clock needs a register after every step. A slower
one leaves time for several steps in a clock, which saves flip-flops and latency, and changes no answer.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple, Self

from pydantic import NonNegativeInt

from bitquorum.record import Record

CHAIN_LEVELS = 2
"""A short carry chain takes as long as this many LUTs in a row."""


class Step(NamedTuple):
    """One step of a pipeline, as far as the choice of registers needs to know it."""

    levels: float
    """Its delay, in LUTs with their wires."""
    bits: int
    """The flip-flops that a register after it takes."""


def side_by_side(*branches: Sequence[Step]) -> list[Step]:
    """Return the steps of pipelines that start together. A caller pads those whose results must wait for the others."""
    together = zip_longest(*branches, fillvalue=Step(0, 0))
    return [Step(max(each.levels for each in steps), sum(each.bits for each in steps)) for steps in together]


class Pace(Record):
    """Says which steps end in a register. By default all do."""

    unregistered: tuple[NonNegativeInt, ...] = ()
    """The steps, numbered from 0, whose results go straight on to the next."""

    @classmethod
    def within(cls, steps: Sequence[Step], levels: float) -> Self:
        """Find the fewest flip-flops that leave at most `levels`, or else a single step, between two registers.

        The last step always gets a register.
        """
        # For each number of steps, this holds the least flip-flops up to a register after them, and where they stand.
        best: list[tuple[int, tuple[int, ...]]] = [(0, ())]
        for last, step in enumerate(steps):
            firsts = [k for k in range(last) if sum(each.levels for each in steps[k : last + 1]) <= levels]
            bits, registered = min(best[first] for first in (*firsts, last))
            best.append((bits + step.bits + 1, (*registered, last)))  # One more flip-flop says that a row is there.
        return cls(unregistered=tuple(number for number in range(len(steps)) if number not in best[-1][1]))

    def is_registered(self, step: int = 0) -> bool:
        """Say whether a step, by default the first, ends in a register."""
        return step not in self.unregistered

    def clocks(self, steps: int) -> int:
        """Count the clocks that the first so many steps take."""
        return sum(map(self.is_registered, range(steps)))

    def after(self, steps: int) -> Self:
        """Return the pace of what follows the first so many steps."""
        return self.replaced(unregistered=tuple(each - steps for each in self.unregistered if each >= steps))

    def first(self, steps: int) -> Self:
        """Return the pace of the first so many steps."""
        return self.replaced(unregistered=tuple(each for each in self.unregistered if each < steps))

    def flip_flops(self, steps: Sequence[Step]) -> int:
        """Count the flip-flops in the registers of these steps."""
        return sum(step.bits for number, step in enumerate(steps) if self.is_registered(number))


FULL = Pace()
"""A register after every step."""
