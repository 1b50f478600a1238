"""The clocks and LUTs of the pipelined structures in `hdl.logic.pipeline`, from which larger blocks are summed.

A LUT has four pins. Whatever else a cost depends on comes from the FPGA family's `Costs`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil

from bitquorum.circuit.source import LfsrSource, Source

COUNT_GROUP = 7
"""This many bits are counted in one clock."""

SCAN_CLOCKS = 2
"""The clocks from asking for one of a set of held scores to having it."""

_GROUP_LUTS = (0, 0, 2, 2, 3, 5, 7, 8)
"""The LUTs that count each number of bits up to `COUNT_GROUP`."""


@dataclass(frozen=True)
class Costs:
    """The LUTs that one FPGA family spends on the structures that are more than plain LUTs."""

    adder: Callable[[int], int]
    """The LUTs of a carry chain of this many bits."""
    table: Callable[[int], int]
    """The LUTs of a lookup table with this many pins."""
    small_ram: int
    """The LUTs of a RAM of 16 words of up to 4 bits."""
    block_ram_bits: int
    """The widest word that one block RAM holds for every neuron of a layer."""

    def total(self, tops: Sequence[int]) -> int:
        """Count the LUTs of a tree of carry chains over terms that have these largest values."""
        luts = 0
        while len(tops) > 1:
            sums = [a + b for a, b in zip(tops[::2], tops[1::2], strict=False)]
            luts += sum(self.adder(top.bit_length()) for top in sums)
            tops = [tops[-1], *sums] if len(tops) % 2 else sums
        return luts

    def count(self, bits: int) -> int:
        """Count the LUTs that count how many of `bits` bits are set."""
        groups = [min(COUNT_GROUP, bits - start) for start in range(0, bits, COUNT_GROUP)]
        return sum(_GROUP_LUTS[group] for group in groups) + self.total(groups)


def tree_clocks(leaves: int) -> int:
    """Count the clocks through a binary tree that takes one for each level."""
    return (leaves - 1).bit_length()


def count_clocks(bits: int) -> int:
    """Count the clocks that it takes to count how many of `bits` bits are set."""
    return 1 + tree_clocks(ceil(bits / COUNT_GROUP))


def compare_clocks(bits: int) -> int:
    """Count the clocks that compare two values: one for the lowest three bits, and one for each two after them."""
    return max(1, bits // 2)


def comparator_luts(bits: int) -> int:
    """Count the LUTs that compare two values. The first one takes two bits, and each other takes one."""
    return max(1, bits - 1)


def tournament_clocks(entrants: int, bits: int) -> int:
    """Count the clocks that find the highest of some values. Each round compares, and then picks."""
    return tree_clocks(entrants) * (compare_clocks(bits) + 1)


def tournament_luts(entrants: int, bits: int) -> int:
    """Count the LUTs that find the number of the highest of some values. The last match need not pick its value."""
    return (entrants - 1) * (comparator_luts(bits) + bits + 1) - bits


def scan_luts(values: int, bits: int) -> int:
    """Count the LUTs that show some held values in turn. One LUT ORs three more of them into the result."""
    return bits * ceil((values - 1) / 3)


def source_luts(source: Source, passes: int) -> float:
    """Estimate the LUTs of a source. With several passes it also needs the LFSR that moves its start."""
    running = min(source.run.leap, source.run.width) if isinstance(source, LfsrSource) else source.bits / 2
    return running + (2.5 * source.restart.width if passes > 1 else 0)
