"""The sources of a member of table neurons."""

import numpy as np

from bitquorum.model import source
from bitquorum.spec.source import Source
from bitquorum.train.sources import Kind, draw_sources

_GROUPS = 4
"""The inputs take this many sources in turn. More cost LUTs, and gain nothing."""
_FEWEST_STREAMS = 48
_TRIES = 200


def draw_bits(inputs: int, bits: int, length: int) -> int:
    """Say how many low bits of a code are compared with a draw.

    The other bits split each input's range among several streams. That costs LUTs for every input, but a table needs
    it to find a sharp edge where there are few inputs.
    """
    level_bits = ((_FEWEST_STREAMS - 1) // inputs).bit_length()
    # A draw is of use only if a pass is long enough to see each of its values.
    return max(1, min(bits - level_bits, (length - 1).bit_length() - 1))


def _unevenness(sources: tuple[Source, ...], length: int, bits: int) -> float:
    """Say how far the streams' densities over one pass are from rising evenly with the code."""
    values = 1 << sources[0].bits
    # No code is above the top draw if the draw is as wide as the code, so that draw would waste a tick.
    useful = values - 1 if sources[0].bits == bits else values
    wanted = (np.arange(1, values + 1) / useful).clip(max=1)
    counts = [np.bincount(source.draws(each, 1, length)[0], minlength=values) for each in sources]
    return float(((np.cumsum(counts, axis=1) / length - wanted) ** 2).sum())


def member_sources(
    kind: Kind, inputs: int, bits: int, length: int, passes: int, rng: np.random.Generator
) -> tuple[Source, ...]:
    """Draw a member's sources for codes of this many `bits`. A stream of one tick needs none.

    A short run of an LFSR can be far from uniform, so this keeps the most even of many sets of seeds.
    """
    if length == 1:
        return ()
    widths = [draw_bits(inputs, bits, length)] * min(inputs, _GROUPS)
    tried = [draw_sources(kind, widths, length, passes, rng) for _ in range(_TRIES)]
    return min(tried, key=lambda sources: _unevenness(sources, length, bits))
