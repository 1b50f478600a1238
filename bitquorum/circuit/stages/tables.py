"""A layer of lookup tables, which turns streams into streams."""

from typing import NamedTuple


class LookupTable(NamedTuple):
    """A lookup table. It gives bit number `n` of `bits`, where bit `k` of `n` is the stream on pin `k`."""

    pins: tuple[int, ...]
    """Each pin's stream is numbered within the layer before, or among the comparators for the first layer."""
    bits: int
