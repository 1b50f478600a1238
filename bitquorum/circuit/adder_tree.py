"""The plan of a pipelined sum of many weighted bits, which the hardware follows and the estimate counts.

Bits stand in columns by their place value. In each stage, every three bits of a column go into a full adder, which
leaves one bit there and carries one to the next column. A stage is one LUT deep, and takes up to one clock.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class AdderTree:
    """The adders of each stage, for a sum that is `width` bits wide."""

    width: int
    stages: tuple[tuple[tuple[int, ...], ...], ...]
    """For each stage and each of its columns, how many bits each adder takes: 3, or 2, or 1 to pass a bit on."""

    @property
    def latency(self) -> int:
        """The clocks from the bits to their sum."""
        return len(self.stages)

    @property
    def luts(self) -> int:
        """The LUTs of all the adders. The top column makes no carry."""
        return sum(
            sum(size > 1 for size in adders) * (1 if place == self.width - 1 else 2)
            for stage in self.stages
            for place, adders in enumerate(stage)
        )

    @property
    def bits(self) -> list[int]:
        """The bits that each stage leaves."""
        return [sum(len(adders) + sum(size > 1 for size in adders) for adders in stage) for stage in self.stages]


@cache
def _planned(heights: tuple[int, ...]) -> AdderTree:
    width = sum(height << place for place, height in enumerate(heights)).bit_length()
    columns, stages = [*heights, *[0] * width][:width], []
    while max(columns, default=0) > 1:
        stage = []
        for place, height in enumerate(columns):
            # A half adder removes no bit, so two bits wait for a third while a lower column may still carry one.
            is_last_pair = height == 2 and max(columns[:place], default=0) <= 1
            stage.append((2,) if is_last_pair else (3,) * (height // 3) + (1,) * (height % 3))
        carries = [0, *(sum(size > 1 for size in adders) for adders in stage)]
        columns = [len(adders) + carried for adders, carried in zip(stage, carries, strict=False)]
        stages.append(tuple(stage))
    return AdderTree(width, tuple(stages))


def adder_tree(places: Sequence[int]) -> AdderTree:
    """Plan the sum of bits that have these place values, given as powers of two."""
    return _planned(tuple(places.count(place) for place in range(max(places) + 1)))
