"""The axes along which table neurons are trained.

Training adds noise to each input and places comparators along it. It does both on the scale of the codes that a host
would make, so a skewed column is read finely where its values crowd. A place on that scale is a position.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, floor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.front_end import Port
from bitquorum.circuit.schema import Input, Schema
from bitquorum.circuit.stages.thresholds import roundest
from bitquorum.circuit.words import Codes

Gaps = Sequence[tuple[int, int]]
"""Pairs of whole positions, between which no row lies."""

_LEAST_FILL = 0.6
"""The words that some ramps are meant for must take at least this share of their widths."""
_UNEVEN_PARTS = 4
"""A ramp is even in words, so an input with uneven codes also gets ramps over this many parts of each stretch."""


@dataclass(frozen=True)
class Axes:
    """The axes of inputs that come as codes of this many `bits`. A code is its own position."""

    bits: int
    inputs: int

    @property
    def word_bits(self) -> tuple[int, ...]:
        """The value of `TableMember.word_bits`."""
        return ()

    @property
    def widths(self) -> tuple[int, ...]:
        """The bits that a member reads of each input."""
        return self.word_bits or (self.bits,) * self.inputs

    @property
    def top(self) -> int:
        """The greatest position."""
        return (1 << self.bits) - 1

    def positions(self, codes: Codes) -> NDArray[Any]:
        """Return the position of each code."""
        return codes

    def threshold(self, number: int, least: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the positions above which an input counts as having reached these codes."""
        # Noisy positions are not whole numbers. They count as the nearest code, and so never as more than the top one.
        return np.where(least <= self.top, least - 0.5, np.inf)

    def levels(self, number: int, gaps: Gaps, draw_bits: int) -> list[tuple[int, int]]:
        """Return the levels and the shifts of the comparators that tell the two sides of each gap apart."""
        return [((below + above) // 2 >> draw_bits, 0) for below, above in gaps]


@dataclass(frozen=True)
class WordAxes(Axes):
    """The axes of inputs that come as words. Each comparator goes to the word nearby that is cheapest to compare."""

    entries: tuple[Input, ...]

    @property
    def word_bits(self) -> tuple[int, ...]:
        return tuple(Port.of(entry.port).format.bits for entry in self.entries)

    def positions(self, codes: Codes) -> NDArray[Any]:
        positions = np.empty(codes.shape, np.float32)
        for number, entry in enumerate(self.entries):
            positions[:, number] = self.top * entry.shares_at(codes[:, number])
        return positions

    def threshold(self, number: int, least: NDArray[np.float64]) -> NDArray[np.float64]:
        shares = self.entries[number].shares_at(least - 0.5)
        is_never = (shares >= 1) | (least >= 2 ** Port.of(self.entries[number].port).format.bits)
        return np.select([is_never, shares <= 0], [np.inf, -np.inf], self.top * shares)

    def _words(self, number: int, *positions: float) -> list[float]:
        entry = self.entries[number]
        words = entry.words_at((np.array(positions) / self.top).clip(0, 1))
        return [float(each) for each in words.clip(0, 2 ** Port.of(entry.port).format.bits - 1)]

    def _bound(self, number: int, below: int, above: int) -> int:
        """Return the roundest word that starts in the middle half of a gap, or else the nearest."""
        middle, reach = (below + above) / 2, max(0.5, (above - below) / 4)
        first, centre, last = self._words(number, middle - reach, middle, middle + reach)
        least, greatest = ceil(first + 0.5), floor(last + 0.5)
        return roundest(least, greatest) if least <= greatest else max(1, ceil(centre))

    def _ramps(self, number: int, start: float, stop: float) -> Iterator[tuple[int, int]]:
        """Yield the level and the bits of the widest ramps for a stretch. Each starts at a multiple of its width."""
        low, high = self._words(number, start, stop)
        for bits in range(max(1, ceil(high) - 1).bit_length(), -1, -1):
            levels = range(floor(low / 2**bits), max(floor(low / 2**bits) + 1, ceil(high / 2**bits)))
            if not bits or high - low >= _LEAST_FILL * len(levels) * 2**bits:
                yield from ((level, bits) for level in levels)
                return

    def levels(self, number: int, gaps: Gaps, draw_bits: int) -> list[tuple[int, int]]:
        if not draw_bits:
            return [(bound - 1, 0) for bound in sorted({self._bound(number, *gap) for gap in gaps})]
        starts, size = [level << draw_bits for level, _ in super().levels(number, gaps, draw_bits)], 1 << draw_bits
        stretches: list[tuple[float, float]] = [(start, start + size) for start in starts]
        if not self.entries[number].is_linear:
            part = size / _UNEVEN_PARTS
            stretches += [(start + k * part, start + (k + 1) * part) for start in starts for k in range(_UNEVEN_PARTS)]
        ramps = (ramp for stretch in stretches for ramp in self._ramps(number, *stretch))
        return [(level, bits - draw_bits) for level, bits in dict.fromkeys(ramps)]


def axes_of(schema: Schema) -> Axes:
    """Return the axes of a table's inputs."""
    if schema.takes_words:
        return WordAxes(schema.bits, len(schema.inputs), schema.inputs)
    return Axes(schema.bits, len(schema.inputs))
