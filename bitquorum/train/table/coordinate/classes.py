"""One sweep over the tables of some members that count for classes.

Members that are swept together are trained for the sum of their counts, so three small ones do the work of one large
one. Each also has a small loss of its own, which keeps its vote worth having.
"""

from typing import NamedTuple

import numpy as np

from bitquorum.train.table.coordinate.pins import (
    Bits,
    Effort,
    Offer,
    addresses_of,
    bits_at,
    compiled,
    rewire,
    totals_by,
)
from bitquorum.train.table.layers import GROUP_TOP, groups_of
from bitquorum.train.table.multilinear import Floats, Indices


class Tables(NamedTuple):
    """`pins` has the shape (classes, members, tables, pins), and `entries` likewise."""

    pins: Indices
    entries: Bits


class ClassLoss(NamedTuple):
    """Cross-entropy, where a count is worth a logit of `scale` in the members' sum and `own_scale` in one member."""

    scale: float
    own_scale: float = 0.0
    own_weight: float = 0.0


class Batch(NamedTuple):
    """Some rows. `ranks` has the shape (inputs, rows), and the `wanted` probabilities (classes, rows)."""

    ranks: Bits
    wanted: Floats
    weights: Floats


@compiled
def _logistic(logit: np.float32) -> np.float32:
    """Return the logistic function. This takes `exp` as a power, which the compiler can do for several rows at once."""
    odds = np.float32(1) + min(max(logit, np.float32(-20)), np.float32(20)) * np.float32(1 / 256)
    for _ in range(8):
        odds *= odds
    return odds / (np.float32(1) + odds)


@compiled
def rises_of(
    leads: Floats, own_leads: Floats, others: Bits, wanted: Floats, weights: Floats, loss: ClassLoss
) -> Floats:
    """Return, in units of the scale, how much each row's loss rises if a table gives 1 and not 0.

    That is the slope of the loss halfway. The class has these `leads` over its rivals without the table's group, in
    which the `others` count so much.
    """
    rises = np.empty(len(leads), np.float32)
    scale, own_scale, own_weight = np.float32(loss.scale), np.float32(loss.own_scale), np.float32(loss.own_weight)
    for row in range(len(rises)):
        halfway = np.float32(others[row]) + np.float32(0.5)
        slope = _logistic(scale * (leads[row] + halfway)) - wanted[row]
        slope += own_weight * (_logistic(own_scale * (own_leads[row] + halfway)) - wanted[row])
        rises[row] = slope * weights[row] if others[row] < GROUP_TOP else np.float32(0)
    return rises


@compiled
def _add(totals: Floats, counts: Bits, sign: int) -> None:
    for row in range(len(totals)):
        totals[row] += np.float32(sign) * np.float32(min(counts[row], GROUP_TOP))


@compiled
def _group_bits(offer: Offer, ranks: Bits, pins: Indices, entries: Bits) -> tuple[Bits, Bits]:
    """Return the bits of each table of a group, and their sum."""
    bits, total = np.empty((len(pins), ranks.shape[1]), np.uint8), np.zeros(ranks.shape[1], np.uint8)
    for table in range(len(pins)):
        own = bits_at(entries[table], addresses_of(offer, ranks, pins[table]))
        for row in range(len(own)):
            bits[table, row] = own[row]
            total[row] += own[row]
    return bits, total


@compiled
def _counts(offer: Offer, ranks: Bits, pins: Indices, entries: Bits, starts: Indices) -> Floats:
    """Return one member's count for one class. Its groups of tables have these `starts`."""
    counts = np.zeros(ranks.shape[1], np.float32)
    for group in range(len(starts) - 1):
        tables = slice(starts[group], starts[group + 1])
        _add(counts, _group_bits(offer, ranks, pins[tables], entries[tables])[1], 1)
    return counts


@compiled
def _fit_class(
    offer: Offer,
    ranks: Bits,
    pins: Indices,
    entries: Bits,
    starts: Indices,
    leads: Floats,
    wanted: Floats,
    weights: Floats,
    loss: ClassLoss,
    moves: int,
    effort: Effort,
    rng: np.random.Generator,
) -> None:
    """Fit each of one class's tables in turn. `leads` has each member's lead and then the sum's, and is updated."""
    together = leads[len(pins)]
    for group in range(len(starts) - 1):
        tables = slice(starts[group], starts[group + 1])
        for member in range(len(pins)):
            own_pins, own_entries, own = pins[member][tables], entries[member][tables], leads[member]
            bits, total = _group_bits(offer, ranks, own_pins, own_entries)
            _add(together, total, -1)
            _add(own, total, -1)
            for table in range(len(bits)):
                for row in range(len(total)):
                    total[row] -= bits[table, row]
                rises = rises_of(together, own, total, wanted, weights, loss)
                if effort.inputs:
                    rewire(offer, ranks, own_pins[table], rises, moves, effort, rng)
                addresses = addresses_of(offer, ranks, own_pins[table])
                for address, rise in enumerate(totals_by(addresses, rises, own_entries.shape[1])):
                    if rise:  # An entry that no row reads stays as it is.
                        own_entries[table, address] = rise < 0
                new = bits_at(own_entries[table], addresses)
                for row in range(len(total)):
                    total[row] += new[row]
            _add(together, total, 1)
            _add(own, total, 1)


class _Softmax:
    """The counts of one member or of their sum, with shape (classes, rows), and the odds that they stand for."""

    def __init__(self, counts: Floats, scale: float) -> None:
        self.counts, self._scale, self._base = counts, np.float32(scale), counts.max(axis=0)
        self._odds = self._odds_of(counts)

    def _odds_of(self, counts: Floats) -> Floats:
        return np.asarray(np.exp((self._scale * (counts - self._base)).clip(-60, 60)))

    def rivals(self, number: int) -> Floats:
        """Return the count with which a class would be as likely as all the others together."""
        others = self._odds[:number].sum(axis=0) + self._odds[number + 1 :].sum(axis=0)
        return np.asarray(self._base + np.log(others) / self._scale)

    def put(self, number: int, counts: Floats) -> None:
        """Give one class other counts."""
        self.counts[number], self._odds[number] = counts, self._odds_of(counts)


def sweep(
    tables: Tables, offer: Offer, batch: Batch, loss: ClassLoss, moves: int, effort: Effort, rng: np.random.Generator
) -> None:
    """Give each table in turn the pins and the entries that suit these rows best, with the others as they are."""
    classes, _, each, _ = tables.pins.shape
    starts = np.array([*(group[0] for group in groups_of(0, each)), each])
    counts = np.array(
        [
            [_counts(offer, batch.ranks, *own, starts) for own in zip(*both, strict=True)]
            for both in zip(*tables, strict=True)
        ]
    )
    # The first class wins a tie, so each is in effect half a count ahead of a likeliest class that comes after it.
    ahead = (np.sign(batch.wanted.argmax(axis=0) - np.arange(classes)[:, None]) / 2).astype(np.float32)
    judged = [_Softmax(own + ahead, loss.own_scale or loss.scale) for own in counts.swapaxes(0, 1)]
    judged.append(_Softmax(counts.sum(axis=1) + ahead, loss.scale))
    for number in rng.permutation(classes):
        rivals = np.array([each.rivals(number) for each in judged])
        leads = np.array([each.counts[number] for each in judged]) - rivals
        own = tables.pins[number], tables.entries[number], starts, leads, batch.wanted[number], batch.weights
        _fit_class(offer, batch.ranks, *own, loss, moves, effort, rng)
        for softmax, new in zip(judged, leads + rivals, strict=True):
            softmax.put(number, new)
