"""The compiled loops that read one table and move its pins."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitquorum.jit import njit
from bitquorum.train.table.multilinear import Floats, Indices

Bits = NDArray[np.uint8]

MOST_THRESHOLDS = 255
"""A row's rank in an input is how many of that input's comparators give 1. It is kept in a byte."""
MOVES = 2
"""A sweep moves up to this many of a table's pins."""

compiled = njit(fastmath=True, nogil=True, error_model="numpy")


class Offer(NamedTuple):
    """The comparators that pins may read, in order of input and threshold, with the pins that read each so far."""

    inputs: Indices
    starts: Indices
    """The first comparator of each input, and then their total."""
    cells: Floats
    """What each comparator costs, if any pin reads it."""
    input_cells: Floats
    """What each input costs besides, if any pin reads it."""
    readers: Floats
    input_readers: Floats

    @classmethod
    def of(cls, inputs: Indices, cells: Floats, input_cells: Floats, pins: Indices) -> "Offer":
        """Count the readers among all the tables' `pins`."""
        starts = np.searchsorted(inputs, np.arange(len(input_cells) + 1))
        readers = np.bincount(pins.ravel(), minlength=len(inputs))
        by_input = np.bincount(inputs, readers, len(input_cells))
        return cls(
            inputs.copy(), starts, *(each.astype(np.float32) for each in (cells, input_cells, readers, by_input))
        )


class Effort(NamedTuple):
    """How pins are chosen."""

    rows: int
    """About so many rows are sampled for the choice, in proportion to their rises."""
    inputs: int
    """So many inputs are tried for each move. With 0, no pin moves."""
    price: float
    """A cell is worth this share of what the table does for the loss. A comparator's readers share its cost."""


@compiled
def addresses_of(offer: Offer, ranks: Bits, pins: Indices) -> Bits:
    """Return the entry that a table reads in each row. `ranks` has the shape (inputs, rows)."""
    addresses = np.zeros(ranks.shape[1], np.uint8)
    for pin in range(len(pins)):
        number = offer.inputs[pins[pin]]
        column, rank, bit = ranks[number], np.uint8(pins[pin] - offer.starts[number]), np.uint8(1 << pin)
        for row in range(len(addresses)):
            addresses[row] |= bit if column[row] > rank else np.uint8(0)
    return addresses


@compiled
def bits_at(entries: Bits, addresses: Bits) -> Bits:
    """Return a table's bit in each row. A shift takes several rows at once, where an index would take one."""
    word, bits = np.uint64(0), np.empty(len(addresses), np.uint8)
    for address in range(len(entries)):
        word |= np.uint64(entries[address]) << np.uint64(address)
    for row in range(len(bits)):
        bits[row] = word >> np.uint64(addresses[row]) & np.uint64(1)
    return bits


@compiled
def totals_by(addresses: Bits, values: Floats, size: int) -> Floats:
    """Add up the values at each address."""
    # Even and odd rows have totals of their own, so that one addition need not wait for the last.
    even, odd = np.zeros(size, np.float32), np.zeros(size, np.float32)
    for row in range(len(addresses)):
        (odd if row & 1 else even)[addresses[row]] += values[row]
    for address in range(size):
        even[address] += odd[address]
    return even


@compiled
def _sampled(rises: Floats, size: int, start: float) -> tuple[NDArray[np.uint32], Floats]:
    """Pick about `size` rows, and return them with rises that keep all totals unbiased. `start` lies from 0 to 1."""
    least = np.float32(1e-30)
    for row in range(len(rises)):
        least += abs(rises[row]) / np.float32(size)
    rows, count, due = np.empty(len(rises) + 1, np.uint32), 0, np.float32(start) * least
    # Small rises take turns, and each then stands for those that were passed over. A branch here would be slow.
    for row in range(len(rises)):
        due -= min(abs(rises[row]), least)
        rows[count] = row
        count += int(due < 0)
        due += least * np.float32(due < 0)
    picked = np.empty(count, np.float32)
    for k in range(count):
        picked[k] = np.copysign(max(abs(rises[rows[k]]), least), rises[rows[k]])
    return rows[:count], picked


@compiled
def _count_reader(offer: Offer, comparator: int, change: int) -> None:
    offer.readers[comparator] += change
    offer.input_readers[offer.inputs[comparator]] += change


@compiled
def _share_of_cells(offer: Offer, comparator: int) -> float:
    """Return the cells that one more pin on a comparator would have to pay for."""
    number = offer.inputs[comparator]
    own = offer.cells[comparator] / (offer.readers[comparator] + 1)
    return float(own + offer.input_cells[number] / (offer.input_readers[number] + 1))


@compiled
def _add_least_losses(losses: Floats, below: Floats, totals: Floats, pin: int) -> None:
    """Add a table's least loss with each of an input's thresholds on a pin. `below` has its totals below each."""
    for address in range(len(totals)):
        if not address >> pin & 1:
            other = address | 1 << pin
            first, second, both = below[address], below[other], totals[address] + totals[other]
            for rank in range(len(losses)):
                low = first[rank] + second[rank]
                losses[rank] += min(np.float32(0), low) + min(np.float32(0), both - low)


@compiled
def _best_move(
    offer: Offer, ranks: Bits, pins: Indices, rows: NDArray[np.uint32], rises: Floats, tried: Indices, price: float
) -> tuple[int, int]:
    """Return the pin that gains the most by reading one of the `tried` inputs, and its comparator, or -1 twice."""
    addresses = np.zeros(len(rows), np.uint8)
    for pin in range(len(pins)):
        number = offer.inputs[pins[pin]]
        column, rank = ranks[number], pins[pin] - offer.starts[number]
        for k in range(len(rows)):
            addresses[k] |= (column[rows[k]] > rank) << pin
    totals, loss, cell = totals_by(addresses, rises, 1 << len(pins)), 0.0, 0.0
    for total in totals:
        loss, cell = loss + min(0, total), cell + price * abs(total)
    below = np.empty((len(totals), MOST_THRESHOLDS + 1), np.float32)
    costs, losses = np.empty(MOST_THRESHOLDS, np.float32), np.empty(MOST_THRESHOLDS, np.float32)
    best_gain, best_pin, best_comparator = 0.0, -1, -1
    for number in tried:
        first, count, column = offer.starts[number], offer.starts[number + 1] - offer.starts[number], ranks[number]
        below[:, : count + 1] = 0
        for k in range(len(rows)):
            below[addresses[k], column[rows[k]]] += rises[k]
        for rank in range(count):
            costs[rank] = cell * _share_of_cells(offer, first + rank)
            for address in range(len(totals)):
                below[address, rank + 1] += below[address, rank]
        for own in pins:
            if first <= own < first + count:
                costs[own - first] = 1e30
        for pin in range(len(pins)):
            now = loss + cell * _share_of_cells(offer, pins[pin])
            for rank in range(count):
                losses[rank] = costs[rank]
            _add_least_losses(losses[:count], below, totals, pin)
            for rank in range(count):
                if now - losses[rank] > best_gain:
                    best_gain, best_pin, best_comparator = now - losses[rank], pin, first + rank
    return best_pin, best_comparator


@compiled
def rewire(
    offer: Offer, ranks: Bits, pins: Indices, rises: Floats, moves: int, effort: Effort, rng: np.random.Generator
) -> None:
    """Move up to so many of a table's pins, each time the one that gains the most by it."""
    rows, picked = _sampled(rises, effort.rows, rng.random())
    tried = np.arange(min(effort.inputs, len(ranks)))
    for own in pins:
        _count_reader(offer, own, -1)
    for _ in range(moves):
        if len(tried) < len(ranks):
            for k in range(len(tried)):
                # The first is an input that the table reads already, so that its thresholds keep being tuned.
                tried[k] = int(rng.random() * len(ranks)) if k else offer.inputs[pins[int(rng.random() * len(pins))]]
        pin, comparator = _best_move(offer, ranks, pins, rows, picked, tried, effort.price)
        if pin < 0:
            break
        pins[pin] = comparator
    for own in pins:
        _count_reader(offer, own, 1)
