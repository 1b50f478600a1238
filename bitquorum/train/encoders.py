"""Designs the encoder of an input: a function of shifts and clips that comes close to the host's codes."""

from functools import lru_cache
from math import ceil, floor, log

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.front_end import Port
from bitquorum.circuit.schema import Input
from bitquorum.circuit.stages.encoder import GAIN_BITS, TABLE_BITS, UNIT_GAIN, Segment, WordEncoder
from bitquorum.circuit.stages.thresholds import roundest
from bitquorum.settings import limits

_FEW_CODES = 8
"""Up to this many codes each get a comparison of their own."""
_SLACK = 1 / 32
"""The ends of a linear range may move outwards by this share of it, to where they are cheap to compare with."""
_KNOT_SLACK = 1 / 64
"""A knot may move by this share of the codes."""
_SEGMENT_PRICE = 0.03
"""One more segment must make the codes finer by this share, on average over the range of the codes."""
_BISECTIONS = 10


def _in_format(segments: list[Segment], port: Port, gain: int = UNIT_GAIN) -> WordEncoder:
    """Make the encoder of segments that may start before a format's words, or after them. Words before all have 0."""
    by_start = {0: Segment(0, None, 0)} | {max(0, each.start): each for each in segments}
    kept = (each._replace(start=start) for start, each in by_start.items() if start < 1 << port.format.bits)
    return WordEncoder(segments=tuple(kept), gain=gain)


def _stepped(entry: Input, port: Port, bits: int) -> WordEncoder:
    """Give each code a flat segment, which starts at a round word near the code's own edge."""
    top = 2**bits - 1
    edges = (np.arange(1, top + 1) - 0.5) / top
    slack = 0 if port.format.bits <= TABLE_BITS else 0.25 / top
    firsts, lasts = (np.ceil(entry.words_at(edges + side)).astype(np.int64).tolist() for side in (-slack, slack))
    starts = map(roundest, firsts, lasts)
    return _in_format([Segment(start, None, code) for code, start in enumerate(starts, 1)], port)


def _linear(low: int, high: int, port: Port, bits: int) -> WordEncoder:
    """Take the steepest slope at which the words from `low` to `high` have codes."""
    slack = int(_SLACK * (high - low))
    low, high = roundest(low - slack, low), roundest(high, high + slack)
    for shift in range(-bits, max(abs(low), abs(high)).bit_length()):
        step = 1 << max(0, shift)
        first, stop = low // step * step, -(-high // step) * step
        rising = Segment(first, shift, -Segment(first, shift, 0).level(first))
        gain = min(UNIT_GAIN, (UNIT_GAIN << bits) // rising.level(stop))
        if gain > UNIT_GAIN // 2:
            break
    top_level = ((1 << bits + GAIN_BITS) - 1) // gain
    return _in_format([rising, Segment(stop, None, min(top_level, rising.level(stop)))], port, gain)


def _round_knots(entry: Input) -> list[int]:
    """Return ascending words at which a segment may start, from the low end of the codes to their high end."""
    shares = np.array([0, *(share for _, share in entry.knots), 1])
    below, at, above = (entry.words_at((shares + side).clip(0, 1)) for side in (-_KNOT_SLACK, 0, _KNOT_SLACK))
    # Beside a wide gap a knot could move far, and then share its segment with the gap.
    slack = np.minimum(at - below, above - at)
    slack[0], slack[-1] = above[0] - at[0], at[-1] - below[-1]
    words = {roundest(floor(word - room), ceil(word + room)) for word, room in zip(at[1:-1], slack[1:-1], strict=True)}
    first, last = roundest(floor(at[0] - slack[0]), floor(at[0])), roundest(ceil(at[-1]), ceil(at[-1] + slack[-1]))
    return [first, *sorted(word for word in words if first < word < last), last]


def _cheapest_path(costs: NDArray[np.float64]) -> list[int]:
    """Pick a column in each row of `costs`, for the least sum. Each change of column costs `_SEGMENT_PRICE`."""
    totals = [costs[0]]
    for row in costs[1:]:
        totals.append(row + np.minimum(totals[-1], totals[-1].min() + _SEGMENT_PRICE))
    path = [int(totals.pop().argmin())]
    for before in reversed(totals):
        path.append(path[-1] if before[path[-1]] <= before.min() + _SEGMENT_PRICE else int(before.argmin()))
    return path[::-1]


def _joined(knots: list[int], shifts: list[int]) -> list[Segment]:
    """Join slopes between knots into a function that starts at 0, has no jump, and is flat after the last knot."""
    segments = [Segment(knots[0], None, 0)]
    for start, shift in zip(knots, [*shifts, None], strict=True):
        if shift != segments[-1].shift:
            segments.append(Segment(start, shift, segments[-1].level(start) - Segment(start, shift, 0).level(start)))
    return segments


def _companding(entry: Input, port: Port, bits: int) -> WordEncoder:
    """Follow uneven codes with slopes that are powers of two.

    The stretch between two knots should get its share `p` of the codes. Among all slopes whose codes add up to the same
    number, those give the greatest sum of `p log(slope)`. So that sum is maximised, less a price for each code and each
    segment. The price of a code is bisected until the codes just fit.
    """
    knots, top = _round_knots(entry), 2**bits - 1
    shares, widths = np.diff(entry.shares_at(np.array(knots, float))), np.diff(np.array(knots, float))
    shifts = np.arange(-bits, max(abs(knots[0]), abs(knots[-1])).bit_length() + 1)
    coarseness, codes = np.outer(shares, shifts * log(2)), np.outer(widths, 0.5**shifts)
    best, cheap, dear = _linear(knots[0], knots[-1], port, bits), 0.25 / top, 8 / top
    for _ in range(_BISECTIONS):
        price = (cheap * dear) ** 0.5
        *rising, flat = _joined(knots, shifts[_cheapest_path(coarseness + price * codes)].tolist())
        if flat.offset > top:
            cheap = price
        else:
            best, dear = _in_format([*rising, flat], port), price
    return best


@lru_cache(maxsize=4 * limits.INPUTS)
def encoder_for(entry: Input, bits: int) -> WordEncoder:
    """Design the encoder of an input that has a word, for codes of this many bits."""
    port, ends = Port.of(entry.port), entry.words_at(np.array([0.0, 1.0]))
    low, high = floor(ends[0]), ceil(ends[1])
    if port.format.bits <= TABLE_BITS or min(2**bits, high - low + 1) <= _FEW_CODES:
        return _stepped(entry, port, bits)
    return _linear(low, high, port, bits) if entry.is_linear else _companding(entry, port, bits)
