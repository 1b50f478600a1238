"""A bank of comparators, which turns codes into streams."""

from collections.abc import Collection
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from bitquorum.circuit.pace import Step
from bitquorum.circuit.pipeline import comparator_luts


class Comparator(NamedTuple):
    """A stream that is 1 while an input's code is above `level` followed by the bits of a draw.

    So the stream's density rises from 0 to 1 over one part of the input's range. With no draw, it is one bit of a
    thermometer code.
    """

    input: int
    level: int


@dataclass(frozen=True)
class ComparatorBank:
    """Comparators on codes of `code_bits` bits, of which the lowest `draw_bits` are compared with a draw."""

    comparators: tuple[Comparator, ...]
    code_bits: int
    draw_bits: int

    @property
    def level_bits(self) -> int:
        """The high bits of a code, which are compared with a level."""
        return self.code_bits - self.draw_bits

    @property
    def latency(self) -> int:
        """The steps from the codes to the streams. The draw and the level take one each."""
        return 2 if self.draw_bits and self.level_bits else 1

    def steps(self, used: Collection[int]) -> list[Step]:
        """Return the steps of the comparators with these numbers."""
        comparators = [self.comparators[number] for number in used]
        inputs, deepest = len({each.input for each in comparators}), max(map(self.own_luts, comparators))
        drawing = [Step(comparator_luts(self.draw_bits), inputs * (1 + self.level_bits))] if self.draw_bits else []
        return [*drawing, Step(deepest, len(comparators))][: self.latency]

    def fits(self, inputs: int) -> bool:
        """Say whether every comparator reads one of this many inputs, at a level that its codes have."""
        levels = range(1 << self.level_bits) if self.level_bits >= 0 else ()
        return all(each.input in range(inputs) and each.level in levels for each in self.comparators)

    def own_luts(self, comparator: Comparator) -> int:
        """Estimate the LUTs that one more comparator takes. The first LUT reads four bits, and each other three."""
        if self.draw_bits:
            return max(1, ceil(self.level_bits / 3))
        # The level's lowest ones make those bits of the code irrelevant.
        trailing_ones = (~comparator.level & comparator.level + 1).bit_length() - 1
        return ceil((self.level_bits - trailing_ones - 1) / 3)

    def luts(self, used: Collection[int]) -> int:
        """Estimate the LUTs of the comparators with these numbers. Those of one input share the test of its draw."""
        comparators = [self.comparators[number] for number in used]
        # With no level, that test is the whole comparator, whose own LUT is counted below.
        shared = comparator_luts(self.draw_bits) - (self.level_bits == 0) if self.draw_bits else 0
        return shared * len({each.input for each in comparators}) + sum(map(self.own_luts, comparators))
