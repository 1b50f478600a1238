"""The comparators that a first layer may read, their sources, and the streams that they give in training."""

from collections.abc import Sequence

import numpy as np

from bitquorum.circuit.source import Source
from bitquorum.circuit.stages.comparators import Comparator, ComparatorBank
from bitquorum.circuit.words import Codes
from bitquorum.model import source
from bitquorum.train.sources import Kind, even_sources
from bitquorum.train.table.multilinear import Floats, Indices

_MOST_CANDIDATES = 2048
"""Wiring takes time and memory for every pair of a pin and a candidate, so wide codes offer only some levels."""
_FEWEST_LEVELS, _MOST_LEVELS = 3, 63
_SOURCES = 4
"""The inputs take this many sources in turn. More cost LUTs, and gain nothing."""
_FEWEST_STREAMS = 48
"""The graded inputs are split into at least this many streams in all, if their codes are wide enough."""


def graded_inputs(codes: Codes) -> int:
    """Count the inputs that take more than two codes. Any other, such as a category, needs one comparator at most."""
    return int(((codes > codes.min(axis=0)) & (codes < codes.max(axis=0))).any(axis=0).sum())


def _levels(codes: Codes, draw_bits: int, most: int) -> list[int]:
    """Return up to `most` levels whose streams tell some of one input's codes apart.

    Each lies halfway from one code that occurs to the next. If it lay right beside one of them, the noise in training
    would carry about half of that code's rows across it, and the tables would learn to ignore a reliable stream.
    """
    different, counts = np.unique(codes, return_counts=True)
    levels = (different[:-1] + different[1:]) // 2 >> draw_bits
    if len(np.unique(levels)) > most:
        by_row = levels.repeat(counts[:-1])
        levels = by_row[(2 * np.arange(most) + 1) * len(by_row) // (2 * most)]
    return [int(level) for level in np.unique(levels)]


def useful_comparators(codes: Codes, sources: tuple[Source, ...]) -> list[Comparator]:
    """Return the comparators that are worth offering for these rows."""
    draw_bits = sources[0].bits if sources else 0
    most = int(np.clip(_MOST_CANDIDATES // max(1, graded_inputs(codes)), _FEWEST_LEVELS, _MOST_LEVELS))
    levels = (_levels(column, draw_bits, most) for column in codes.T)
    return [Comparator(number, level) for number, own in enumerate(levels) for level in own] or [Comparator(0, 0)]


def most_comparators(inputs: int, bits: int) -> int:
    """Return a bound on the number of `useful_comparators`, whatever the rows are."""
    return min(inputs * min(_MOST_LEVELS, (1 << bits) - 1), max(_MOST_CANDIDATES + inputs, _FEWEST_LEVELS * inputs))


class Candidates:
    """The comparators on offer. A member keeps those that some pin reads in the end."""

    def __init__(self, comparators: Sequence[Comparator], bits: int, sources: tuple[Source, ...], length: int) -> None:
        draw_bits, self.comparators = sources[0].bits if sources else 0, comparators
        bank = ComparatorBank(tuple(comparators), bits, draw_bits)
        self.luts = np.array([bank.own_luts(each) for each in comparators], np.float32)
        """What each comparator costs, if any pin reads it."""

        self._inputs, levels = np.array(self.comparators).T
        draws = np.array([source.draws(each, 1, length)[0] for each in sources] or [[0] * length])
        limits = (levels << draw_bits)[:, None] + draws[self._inputs % len(draws)]
        # Noisy codes are not whole numbers. They count as the nearest code, and so never as more than the top one.
        self._thresholds = np.where(limits < (1 << bits) - 1, limits + 0.5, np.inf).astype(np.float32)

    def streams(self, codes: Floats, ticks: Indices) -> Floats:
        """Return the bits for codes of shape (rows, inputs), with shape (comparators, ticks * rows)."""
        above = codes.T[self._inputs][:, None, :] > self._thresholds[:, ticks, None]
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
