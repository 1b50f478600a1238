"""One sweep over the tables of a regression. Each table gives one bit, which has a power-of-two place in its sum.

A table is taken out of the sum, and gets the pins, the entries and the place that best fit what the others leave.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bitquorum.circuit.table.member import MOST_COUNT
from bitquorum.train.table.coordinate.pins import (
    MOVES,
    Bits,
    Effort,
    Offer,
    addresses_of,
    bits_at,
    compiled,
    rewire,
    totals_by,
)
from bitquorum.train.table.multilinear import Floats, Indices

PLACES = 9
"""The targets' range is worth 2 to this power."""
_MOST_SUM = MOST_COUNT // 4
"""An output's places add up to this at most, which leaves room for those of other members and for a bias."""
_FIRST_SHARE = 1.2
"""A new table is worth at most this many times the spread of what is left, so that no few tables decide the shape."""
_BLOCK = 4
"""The errors are worked out afresh after this many tables. On a log scale they do not follow the counts exactly."""


class Sum(NamedTuple):
    """The tables of one member for one target, each of which adds `2**place` where it gives 1."""

    pins: Indices
    entries: Bits
    places: Indices


@compiled
def _add_table(counts: Floats, bits: Bits, worth: float) -> None:
    for row in range(len(counts)):
        counts[row] += np.float32(worth) * np.float32(bits[row])


@compiled
def counts_of(offer: Offer, ranks: Bits, own: Sum) -> Floats:
    """Return the sum in each row."""
    counts = np.zeros(ranks.shape[1], np.float32)
    for table in range(len(own.pins)):
        bits = bits_at(own.entries[table], addresses_of(offer, ranks, own.pins[table]))
        _add_table(counts, bits, 2.0 ** own.places[table])
    return counts


@compiled
def _centre(values: Floats) -> float:
    """Take their mean from some values, and return their standard deviation."""
    total = squares = np.float32(0)
    for row in range(len(values)):
        total += values[row]
    for row in range(len(values)):
        values[row] -= total / np.float32(len(values))
        squares += values[row] * values[row]
    return float(np.sqrt(squares / len(values)))


@compiled
def _set_entries(entries: Bits, addresses: Bits, errors: Floats, most_place: int) -> int:
    """Set the entries that lower the square of centred `errors` most, if an offset is free, and return their place."""
    rows = totals_by(addresses, np.ones(len(errors), np.float32), len(entries))
    sums = totals_by(addresses, errors, len(entries))
    best_gain, best_place, best_bound = 0.0, 0, -1e30
    means = sums / np.maximum(rows, np.float32(1))
    for bound in means:
        count = total = 0.0
        for address in range(len(entries)):
            if means[address] <= bound:
                count, total = count + rows[address], total + sums[address]
        # Giving 1 at those addresses, for w, gains -2 w S - w**2 n (1 - n / N) on n rows whose errors add up to S.
        for place in range(most_place + 1):
            gain = -2 * 2.0**place * total - 4.0**place * count * (1 - count / len(errors))
            if gain > best_gain and count < len(errors):
                best_gain, best_place, best_bound = gain, place, bound
    for address in range(len(entries)):
        entries[address] = means[address] <= best_bound
    return best_place


@compiled
def _fit_tables(
    offer: Offer,
    ranks: Bits,
    own: Sum,
    first: int,
    errors: Floats,
    is_new: bool,
    effort: Effort,
    rng: np.random.Generator,
) -> Floats:
    """Fit a block of tables in turn, and return what that adds to the counts. This changes `errors`."""
    added, rises = np.zeros(len(errors), np.float32), np.empty(len(errors), np.float32)
    for table in range(first, min(first + _BLOCK, len(own.pins))):
        pins, worth = own.pins[table], 2.0 ** own.places[table]
        bits = bits_at(own.entries[table], addresses_of(offer, ranks, pins))
        _add_table(errors, bits, -worth)
        _add_table(added, bits, -worth)
        spread, room, ones = _centre(errors), _MOST_SUM + worth, 0
        for place in own.places:
            room -= 1 << place
        most_place = int(np.log2(max(1.0, min(room, 2.0**PLACES, _FIRST_SHARE * spread if is_new else room))))
        for row in range(len(bits)):
            ones += bits[row]
        # This is the rise in half the squared error, over the worth, where the offset keeps the sum's mean.
        lift = np.float32(0 if is_new else worth * (0.5 - ones / len(bits)))
        for row in range(len(rises)):
            rises[row] = errors[row] + lift
        rewire(offer, ranks, pins, rises, len(pins) if is_new else MOVES, effort, rng)
        addresses = addresses_of(offer, ranks, pins)
        own.places[table] = _set_entries(own.entries[table], addresses, errors, most_place)
        bits = bits_at(own.entries[table], addresses)
        _add_table(errors, bits, 2.0 ** own.places[table])
        _add_table(added, bits, 2.0 ** own.places[table])
    return added


def sweep(
    own: Sum,
    offset: float,
    offer: Offer,
    ranks: Bits,
    errors_at: Callable[[Floats], Floats],
    is_new: bool,
    effort: Effort,
    rng: np.random.Generator,
) -> float:
    """Fit each table in turn, and return the offset that the sum then needs.

    `errors_at` says how many counts too high each row is, given the sums with their offset.
    """
    counts = counts_of(offer, ranks, own) + np.float32(offset)
    for first in range(0, len(own.pins), _BLOCK):
        errors = errors_at(counts)
        too_high = errors.mean()
        added = _fit_tables(offer, ranks, own, first, errors, is_new, effort, rng)
        shift = too_high + added.mean()
        counts += added - shift
        offset -= float(shift)
    return offset
