"""Fences, which widen a regression's band away from its data.

Members that learn from the same rows cross a hole in much the same way. A fence is a table that gives 1 where an input
lies beyond its training values, or in the widest hole among them. Some members add it and as many subtract it, so they
disagree there, and their median stays where it was.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.stages.thresholds import roundest

MOST_BOUNDS = 4
_LEAST_HOLE = 0.15
"""A hole takes at least this share of an input's range."""
_NEAREST, _FURTHEST = 0.02, 0.12
"""A fence stands between these shares of the range, or of its hole, away from the nearest value."""


class Fence(NamedTuple):
    """An input is outside from one of these `bounds` to the next, and inside from that to the one after."""

    bounds: list[int]
    starts_outside: bool

    @property
    def entries(self) -> NDArray[np.uint8]:
        """The entries of a table whose pins read the bounds."""
        passed = [address.bit_count() for address in range(1 << len(self.bounds))]
        return (np.array(passed, np.uint8) + self.starts_outside) % np.uint8(2)


def fence_around(codes: NDArray[Any], bits: int) -> Fence:
    """Return the fence for one input's training codes. Two values alone, as of a category, need none."""
    different = np.unique(codes).tolist()
    if len(different) <= 2:
        return Fence([], False)

    def below(code: int, span: int) -> int:
        return roundest(code - int(_FURTHEST * span), code - int(_NEAREST * span))

    def above(code: int, span: int) -> int:
        return roundest(code + 1 + int(_NEAREST * span), code + 1 + int(_FURTHEST * span))

    span, widest = different[-1] - different[0], int(np.diff(different).argmax())
    hole = different[widest + 1] - different[widest]
    inner = [above(different[widest], hole), below(different[widest + 1], hole)]
    is_hole = hole >= _LEAST_HOLE * span and inner[0] < inner[1]
    bounds = [below(different[0], span), *(inner if is_hole else []), above(different[-1], span)]
    return Fence([bound for bound in bounds if 0 < bound < 1 << bits], bounds[0] > 0)
