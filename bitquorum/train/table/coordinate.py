"""Coordinate descent on one layer of tables that run for a single tick.

Gradient descent works on soft tables, and loses some of its fit when they turn to bits. Here the tables are bits
throughout. Take one table out, and work out for each row how much the loss would rise if that table gave 1 and not 0.
The best entry for an address is 1 just where those rises add up to less than 0. So a choice of pins is worth the sum of
its negative totals, and one histogram of the rises gives that for every comparator on every pin.
"""

import numpy as np
from numpy.typing import NDArray

from bitquorum.jit import njit
from bitquorum.train.table.comparators import Candidates
from bitquorum.train.table.layers import GROUP_TOP, groups_of
from bitquorum.train.table.multilinear import Floats, Indices
from bitquorum.train.table.network import Network, Recipe
from bitquorum.train.tasks.loss import CountCrossEntropy

Bits = NDArray[np.uint8]

_PRICE = 0.025
"""A LUT is worth this share of what one table does for the loss. The pins that read a comparator share its price."""
MOVES = 2
"""A sweep moves up to this many of a table's pins."""
_SWEEPS = 10
_SWEPT_ROWS_PER_STEP, _MOST_SWEPT_ROWS, _MOST_SWEPT_CELLS = 8, 100_000, 20_000_000
"""Each sweep of coordinate descent draws new rows, and more than the one before. The last draws this many."""
_SEARCHED_SHARE = 0.25
"""The search for pins samples at most this share of the rows, in proportion to their rises."""


@njit(fastmath=True, nogil=True)
def _histogram(ranks: Bits, addresses: Bits, rises: Floats, shape: tuple[int, int, int], start: float) -> Floats:
    """Add up a sample of the rises by input, rank and address. `start`, from 0 to 1, picks the sample."""
    totals = np.zeros(shape, np.float32)
    least = np.abs(rises).mean() / _SEARCHED_SHARE
    due = start * least
    for row, rise in enumerate(rises):
        # Small rises take turns, and each then stands for those that were passed over.
        if abs(rise) < least:
            due -= abs(rise)
            if due >= 0:
                continue
            due += least
            rise = np.sign(rise) * least
        for number, rank in enumerate(ranks[row]):
            totals[number, rank, addresses[row]] += rise
    return totals


@njit(fastmath=True, nogil=True)
def _losses(totals: Floats, counts: Indices, pins: int) -> Floats:
    """Return the least loss of a table with each comparator on each pin, with shape (pins, comparators)."""
    losses, comparator = np.zeros((pins, counts.sum()), np.float32), 0
    for number, count in enumerate(counts):
        below, whole = np.zeros(1 << pins, np.float32), totals[number].sum(axis=0)
        for rank in range(count):
            below += totals[number, rank]
            for pin in range(pins):
                for address in range(1 << pins):
                    if not address >> pin & 1:
                        other = address | 1 << pin
                        low = below[address] + below[other]
                        losses[pin, comparator] += min(0, low) + min(0, whole[address] + whole[other] - low)
            comparator += 1
    return losses


class Sample:
    """Some rows as the comparators see them. A row's rank in an input is how many of its comparators give 1."""

    def __init__(self, candidates: Candidates, positions: Floats, rng: np.random.Generator) -> None:
        self._candidates, self._rng = candidates, rng
        self._ranks = candidates.ranks(positions)
        self._by_input = np.ascontiguousarray(self._ranks.T)
        self._counts = np.bincount(candidates.inputs, minlength=positions.shape[1])
        self._own_ranks = np.arange(len(candidates.inputs)) - (self._counts.cumsum() - self._counts)[candidates.inputs]

    def addresses(self, pins: Indices) -> Bits:
        """Return the entry that a table with these pins reads in each row."""
        addresses = np.zeros(len(self._ranks), np.uint8)
        for comparator in pins[::-1]:
            addresses += addresses
            addresses += self._by_input[self._candidates.inputs[comparator]] > int(self._own_ranks[comparator])
        return addresses

    def rewire(self, all_pins: Indices, table: int, rises: Floats) -> bool:
        """Move the one pin of a table that gains the most by it, and say whether there was one."""
        pins, luts = all_pins[table], self._candidates.luts
        shape = len(self._counts), int(self._counts.max()) + 1, 1 << len(pins)
        totals = _histogram(self._ranks, self.addresses(pins), rises, shape, self._rng.random())
        price = _PRICE * np.abs(totals[0].sum(axis=0)).sum()
        readers = np.bincount(all_pins.ravel(), minlength=len(luts))
        readers[pins] -= 1
        costs = _losses(totals, self._counts, len(pins)) + price * luts / (readers + 1)
        gains = costs[np.arange(len(pins)), pins][:, None] - costs
        gains[:, pins] = 0
        pin, comparator = np.unravel_index(gains.argmax(), gains.shape)
        if gains[pin, comparator] <= 0:
            return False
        pins[pin] = comparator
        return True


def sweep_sizes(recipe: Recipe) -> list[int]:
    """Return the number of rows for each sweep."""
    most = min(_MOST_SWEPT_ROWS, _SWEPT_ROWS_PER_STEP * recipe.steps, _MOST_SWEPT_CELLS // recipe.axes.inputs)
    return [int(size) for size in np.geomspace(most / 4, most, _SWEEPS)]


def best_entries(entries: Bits, addresses: Bits, rises: Floats) -> Bits:
    """Return the entries with the least loss. One that no row reads stays as it is."""
    totals = np.bincount(addresses, rises, len(entries))
    return np.where(totals == 0, entries, totals < 0)


def sweep(
    network: Network,
    positions: Floats,
    wanted: Floats,
    weights: Floats,
    loss: CountCrossEntropy,
    rng: np.random.Generator,
) -> None:
    """Give each table in turn the pins and the entries that suit these rows best, with the others as they are."""
    (layer,), sample, outputs = network.trained, Sample(network.candidates, positions, rng), wanted.shape[1]
    network.set_entries(1)
    entries, by_output = layer.entries.astype(np.uint8), len(layer.pins) // outputs

    def bits_of(group: Indices) -> list[Bits]:
        return [entries[table][sample.addresses(layer.pins[table])] for table in group]

    def count_of(bits: list[Bits]) -> Bits:
        return np.minimum(np.sum(bits, axis=0, dtype=np.uint8), GROUP_TOP)

    scores = np.zeros((len(positions), outputs), np.float32, order="F")
    for output in range(outputs):
        for group in groups_of(output, by_output):
            scores[:, output] += count_of(bits_of(group))
    for output in rng.permutation(outputs):
        rises_from, counts = loss.rises(scores, wanted, output), scores[:, output]
        for group in groups_of(output, by_output):
            bits = bits_of(group)
            counts -= count_of(bits)
            for place, table in enumerate(group):
                bits[place][:] = 0
                others = count_of(bits)
                rises = weights * rises_from(counts + others) * (others < GROUP_TOP)
                for _ in range(MOVES if network.learns_wiring else 0):
                    if not sample.rewire(layer.pins, table, rises):
                        break
                addresses = sample.addresses(layer.pins[table])
                entries[table] = best_entries(entries[table], addresses, rises)
                bits[place] = entries[table][addresses]
            counts += count_of(bits)
    layer.set_bits(entries)
