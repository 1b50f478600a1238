"""A bank of comparators, which turns codes into streams."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from bitquorum.circuit.pace import Step
from bitquorum.circuit.pipeline import comparator_luts
from bitquorum.circuit.stages.thresholds import Thresholds


class Comparator(NamedTuple):
    """A stream that is 1 while an input's code is above `level` followed by the bits of a draw.

    So the stream's density rises from 0 to 1 over one part of the input's range, which is its ramp. With no draw, it
    is one bit of a thermometer code.
    """

    input: int
    level: int


class Shifted(NamedTuple):
    """An input's code, shifted right by this many bits or, if that is negative, left."""

    input: int
    shift: int


@dataclass(frozen=True)
class ComparatorBank:
    """Comparators on codes of these `widths`.

    Each first shifts its code by its own entry of `shifts`, which sets the width of its ramp. The lowest `draw_bits`
    of the result are compared with a draw, and the others with the level.
    """

    comparators: tuple[Comparator, ...]
    shifts: tuple[int, ...]
    widths: tuple[int, ...]
    draw_bits: int
    latency: int
    """The steps from the codes to the streams. A draw and a level take one each."""

    def shifted(self, number: int) -> Shifted:
        """Return what the comparator with this number reads."""
        return Shifted(self.comparators[number].input, self.shifts[number])

    def level_bits(self, code: Shifted) -> int:
        """Count the high bits of a code, which are compared with a level."""
        return self.widths[code.input] - code.shift - self.draw_bits

    def bound(self, number: int) -> int:
        """Return the least number at which a comparator gives 1.

        The number is the code's high bits. If there is a draw, a bit below those says whether the low bits beat it.
        """
        level = self.comparators[number].level
        return 2 * level + 1 if self.draw_bits else level + 1

    def thresholds(self, used: Collection[int]) -> dict[Shifted, Thresholds]:
        """Gather the bounds of the comparators with these numbers, by what they read."""
        bounds = defaultdict(set)
        for number in used:
            bounds[self.shifted(number)].add(self.bound(number))
        return {code: Thresholds.of(self.level_bits(code) + bool(self.draw_bits), own) for code, own in bounds.items()}

    def edges(self, number: int) -> tuple[int, int]:
        """Return the least code at which a comparator can give 1, and the least at which it always does."""
        shift, level = self.shifts[number], self.comparators[number].level
        ramp_bits = shift + self.draw_bits
        return (level << ramp_bits) + (1 << min(ramp_bits, max(0, shift))), level + 1 << ramp_bits

    def drawing_luts(self, code: Shifted) -> int:
        """Count the LUTs that compare a code with a draw. The bits that a left shift brings in take none."""
        bits = self.draw_bits + min(0, code.shift)
        return comparator_luts(bits) if bits else 0

    def steps(self, used: Collection[int]) -> list[Step]:
        """Return the steps of the comparators with these numbers."""
        thresholds = self.thresholds(used)
        held = sum(1 + self.level_bits(code) for code in thresholds)
        drawing = [Step(comparator_luts(self.draw_bits), held)] if self.draw_bits else []
        deepest = max(bool(self.draw_bits), *(each.levels for each in thresholds.values()))
        return [*drawing, Step(deepest, len(used))][: self.latency]

    def fits(self) -> bool:
        """Say whether every comparator reads one of the inputs, at a level that its codes have."""
        return len(self.shifts) == len(self.comparators) and all(
            0 <= number < len(self.widths)
            and -self.draw_bits <= shift <= self.widths[number] - self.draw_bits
            and 0 <= level < 1 << self.level_bits(Shifted(number, shift))
            for (number, level), shift in zip(self.comparators, self.shifts, strict=True)
        )

    def luts(self, used: Collection[int]) -> int:
        """Estimate the LUTs of the comparators with these numbers. Those of one code share the test of its draw."""
        return sum(self.drawing_luts(code) + each.luts for code, each in self.thresholds(used).items())
