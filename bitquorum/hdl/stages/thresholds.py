"""Comparisons of one number with constants."""

from collections.abc import Callable
from functools import cache

from amaranth import Module, Value

from bitquorum.circuit.stages.thresholds import Thresholds
from bitquorum.hdl.logic.pipeline import at_least, wire


def comparisons(m: Module, thresholds: Thresholds, number: Value) -> Callable[[int], Value]:
    """Return a function that builds `number >= bound`, with any test of the upper bits shared among the bounds."""
    low_bits = thresholds.low_bits

    @cache
    def reaches(upper: int) -> Value:
        return wire(m, at_least(number[low_bits:], upper), "reaches")

    def compared(bound: int) -> Value:
        if low_bits == thresholds.bits:
            return at_least(number, bound)
        upper, low = divmod(bound, 1 << low_bits)
        return reaches(upper + 1) | reaches(upper) & at_least(number[:low_bits], low) if low else reaches(upper)

    return compared
