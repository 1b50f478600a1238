"""The comparators that a first layer may read, their sources, and the streams that they give in training."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.source import Source
from bitquorum.circuit.stages.comparators import Comparator, ComparatorBank
from bitquorum.circuit.words import Codes
from bitquorum.model import source
from bitquorum.train.sources import Kind, even_sources
from bitquorum.train.table.axes import Axes
from bitquorum.train.table.multilinear import Floats, Indices

_MOST_CANDIDATES = 2048
"""Wiring takes time and memory for every pair of a pin and a candidate, so wide codes offer only some levels."""
_FEWEST_LEVELS, _MOST_LEVELS = 3, 63
_SOURCES = 4
"""The inputs take this many sources in turn. More cost LUTs, and gain nothing."""
_FEWEST_STREAMS = 48
"""The graded inputs are split into at least this many streams in all, if their codes are wide enough."""
_SHARED_BITS = 3
"""Comparators are priced as sharing the upper bits of a word, if they agree in at least this many."""


def graded_inputs(codes: NDArray[Any]) -> int:
    """Count the inputs that take more than two codes. Any other, such as a category, needs one comparator at most."""
    return int(((codes > codes.min(axis=0)) & (codes < codes.max(axis=0))).any(axis=0).sum())


def _gaps(positions: Floats, draw_bits: int, most: int) -> list[tuple[int, int]]:
    """Return up to `most` pairs of neighbours among the whole positions that one input's rows have.

    A comparator belongs halfway between them. If it lay right beside one of them, the noise in training would carry
    about half of that one's rows across it, and the tables would learn to ignore a reliable stream.
    """
    different, counts = np.unique(positions.round().astype(np.int64), return_counts=True)
    gaps, levels = np.arange(len(different) - 1), (different[:-1] + different[1:]) // 2 >> draw_bits
    if len(np.unique(levels)) > most:
        by_row = gaps.repeat(counts[:-1])
        gaps = by_row[(2 * np.arange(most) + 1) * len(by_row) // (2 * most)]
    firsts = gaps[np.unique(levels[gaps], return_index=True)[1]]
    return list(zip(different[firsts].tolist(), different[firsts + 1].tolist(), strict=True))


def useful_comparators(axes: Axes, positions: Floats, sources: tuple[Source, ...]) -> ComparatorBank:
    """Return the comparators that are worth offering for rows at these positions."""
    draw_bits = sources[0].bits if sources else 0
    most = int(np.clip(_MOST_CANDIDATES // max(1, graded_inputs(positions)), _FEWEST_LEVELS, _MOST_LEVELS))
    found = [
        (Comparator(number, level), shift)
        for number, column in enumerate(positions.T)
        for level, shift in axes.levels(number, _gaps(column, draw_bits, most), draw_bits)[:most]
    ]
    comparators, shifts = zip(*found or [(Comparator(0, 0), min(0, axes.widths[0] - draw_bits))], strict=True)
    return ComparatorBank(comparators, shifts, axes.widths, draw_bits, latency=1)


def most_comparators(axes: Axes) -> int:
    """Return a bound on the number of `useful_comparators`, whatever the rows are."""
    inputs = axes.inputs
    return min(inputs * min(_MOST_LEVELS, axes.top), max(_MOST_CANDIDATES + inputs, _FEWEST_LEVELS * inputs))


def _prices(bank: ComparatorBank) -> NDArray[np.float32]:
    """Return the LUTs that each comparator would add to a member that has others of its input."""
    numbers = range(len(bank.comparators))
    thresholds, prices = bank.thresholds(numbers), []
    for number in numbers:
        own = thresholds[bank.shifted(number)]
        differing = (max(own.bounds, default=0) - min(own.bounds, default=0)).bit_length()
        is_shared = len(own.bounds) > 1 and own.bits - differing >= _SHARED_BITS and own.bits > 2 * _SHARED_BITS
        luts = own.own_luts(bank.bound(number), differing if is_shared else own.bits)
        prices.append(max(bool(bank.draw_bits), luts))
    return np.array(prices, np.float32)


class Candidates:
    """The comparators on offer, in order of input and level. A member keeps those that some pin reads in the end."""

    def __init__(self, bank: ComparatorBank, axes: Axes, sources: tuple[Source, ...], length: int) -> None:
        self.bank = bank
        self.luts = _prices(bank)
        """What each comparator costs, if any pin reads it."""

        self.inputs, levels = np.array(bank.comparators).T
        draws = np.array([source.draws(each, 1, length)[0] for each in sources] or [[0] * length])
        limits = (levels << bank.draw_bits)[:, None] + draws[self.inputs % len(draws)]
        # This is the least code that gives a 1, in each tick.
        least = np.ceil((limits + 1) * 2.0 ** np.array(bank.shifts)[:, None])
        self._thresholds = np.empty(least.shape, np.float32)
        for number in np.unique(self.inputs):
            self._thresholds[self.inputs == number] = axes.threshold(number, least[self.inputs == number])

    def ranks(self, positions: Floats) -> NDArray[np.uint8]:
        """Count, for each of these positions, the comparators of its input that give 1 in the first tick.

        The result has the shape (inputs, rows).
        """
        ranks = np.empty(positions.T.shape, np.uint8)
        for number, column in enumerate(positions.T):
            ranks[number] = np.searchsorted(self._thresholds[self.inputs == number, 0], column)
        return ranks

    def streams(self, positions: Floats, ticks: Indices) -> Floats:
        """Return the bits for positions of shape (rows, inputs), with shape (comparators, ticks * rows)."""
        above = positions.T[self.inputs][:, None, :] > self._thresholds[:, ticks, None]
        return np.ascontiguousarray(above.reshape(len(above), -1), np.float32)


def draw_bits(graded: int, bits: int, length: int) -> int:
    """Say how many low bits of a code are compared with a draw.

    The other bits split each input's range among several streams. That costs LUTs for every input, but a table needs
    it to find a sharp edge where few inputs are `graded`, which means that they take more than two codes.
    """
    level_bits = ((_FEWEST_STREAMS - 1) // max(1, graded)).bit_length()
    # A draw is of use only if a pass is long enough to see each of its values.
    return max(1, min(bits - level_bits, (length - 1).bit_length() - 1))


def member_sources(
    kind: Kind, codes: Codes, bits: int, length: int, passes: int, rng: np.random.Generator
) -> tuple[Source, ...]:
    """Draw a member's sources for rows like these, with codes of this many `bits`. A stream of one tick needs none."""
    if length == 1:
        return ()
    widths = [draw_bits(graded_inputs(codes), bits, length)] * min(codes.shape[1], _SOURCES)
    return even_sources(kind, widths, bits, length, passes, rng)
