"""The sources of a member of table neurons."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.source import Source
from bitquorum.train.sources import Kind, even_sources
from bitquorum.train.table.comparators import graded_inputs

_GROUPS = 4
"""The inputs take this many sources in turn. More cost LUTs, and gain nothing."""
_FEWEST_STREAMS = 48


def draw_bits(graded: int, bits: int, length: int) -> int:
    """Say how many low bits of a code are compared with a draw.

    The other bits split each input's range among several streams. That costs LUTs for every input, but a table needs
    it to find a sharp edge where few inputs are `graded`, which means that they take more than two codes.
    """
    level_bits = ((_FEWEST_STREAMS - 1) // max(1, graded)).bit_length()
    # A draw is of use only if a pass is long enough to see each of its values.
    return max(1, min(bits - level_bits, (length - 1).bit_length() - 1))


def member_sources(
    kind: Kind, codes: NDArray[np.uint16], bits: int, length: int, passes: int, rng: np.random.Generator
) -> tuple[Source, ...]:
    """Draw a member's sources for rows like these, with codes of this many `bits`. A stream of one tick needs none."""
    if length == 1:
        return ()
    widths = [draw_bits(graded_inputs(codes), bits, length)] * min(codes.shape[1], _GROUPS)
    return even_sources(kind, widths, bits, length, passes, rng)
