"""Table neurons for a regression. Each table gives one bit, which has a power-of-two place in its output's sum.

They are trained by coordinate descent alone. A table is taken out of the sum, and gets the pins, the entries and the
place that best fit what the others leave.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.stages.tables import LookupTable
from bitquorum.circuit.table.member import MOST_COUNT, Addend, TableMember
from bitquorum.circuit.task import Units
from bitquorum.train.objective import Objective
from bitquorum.train.table.comparators import Candidates, useful_comparators
from bitquorum.train.table.coordinate import MOVES, Bits, Sample, sweep_sizes
from bitquorum.train.table.multilinear import Floats, Indices
from bitquorum.train.table.network import Recipe, lookup_table, member_of
from bitquorum.train.tasks.loss import Deviance

_PLACES = 9
"""The targets' range is worth 2 to this power."""
_MOST_SUM = MOST_COUNT // 4
"""An output's places add up to this at most, which leaves room for those of other members and for a bias."""
_FIRST_SHARE = 0.6
"""A new table is worth at most this share of the spread of what is left, so that no few tables decide the shape."""
_STRAY_SHARE, _STRAY_REACH = 0.03, 8
"""Stray rows are this share of a sweep. The outermost members are pushed this many times their error away there."""


@dataclass
class Sum:
    """One member's tables, and the `offsets` that its outputs' sums need. An entry of `places` is -1 until trained."""

    candidates: Candidates
    pins: Indices
    entries: Bits
    places: Indices
    offsets: NDArray[np.float64]

    def tables_of(self, output: int) -> range:
        """Return the numbers of an output's tables."""
        each = len(self.pins) // len(self.offsets)
        return range(output * each, (output + 1) * each)

    def worth(self, table: int, sample: Sample) -> Floats:
        """Return what a table adds in each row."""
        values = self.entries[table] * np.float32(2.0 ** self.places[table])
        return np.asarray(values[sample.addresses(self.pins[table])])

    def counts(self, output: int, sample: Sample) -> Floats:
        """Return an output's sum in each row, with its offset."""
        return np.asarray(
            sum(self.worth(table, sample) for table in self.tables_of(output)) + self.offsets[output], np.float32
        )


def _best_fit(addresses: Bits, left: Floats, size: int, most_place: int) -> tuple[Bits, int]:
    """Return the entries and the place that lower the squared error of `left` most, if an offset is free."""
    rows, sums = np.bincount(addresses, minlength=size), np.bincount(addresses, left - left.mean(), size)
    order = np.argsort(-sums / rows.clip(1), kind="stable")
    # Giving 1 at the first few of these addresses, for w, gains 2 w S - w**2 n (1 - n / N) on their n rows with sum S.
    ones, worths = rows[order].cumsum(), 2.0 ** np.arange(most_place + 1)[:, None]
    gains = 2 * worths * sums[order].cumsum() - worths**2 * ones * (1 - ones / len(left))
    place, last = np.unravel_index(gains.argmax(), gains.shape)
    entries = np.zeros(size, np.uint8)
    entries[order[: last + 1]] = ones[last] < len(left)
    return entries, int(place)


def _sweep(own: Sum, output: int, sample: Sample, errors_at: Callable[[Floats], Floats]) -> float:
    """Fit each of an output's tables in turn, and return the error that is left. `errors_at` takes the counts."""
    counts, tables = own.counts(output, sample), own.tables_of(output)
    for table in tables:
        is_new, worth = own.places[table] < 0, own.worth(table, sample)
        left = worth - errors_at(counts)
        room = _MOST_SUM - np.exp2(own.places[tables]).sum() + 2.0 ** own.places[table]
        most_place = int(np.log2(np.clip(2 * _FIRST_SHARE * left.std() if is_new else room, 1, max(1, room))))
        step = np.float32(2.0 ** (most_place if is_new else own.places[table]))
        # This is the rise in half the squared error, where the offset keeps the mean of the sum as it is.
        rises = step * (step / 2 - (left - left.mean() + (step / 2 if is_new else worth.mean())))
        for _ in range(own.pins.shape[1] if is_new else MOVES):
            if not sample.rewire(own.pins, table, rises):
                break
        addresses = sample.addresses(own.pins[table])
        own.entries[table], own.places[table] = _best_fit(
            addresses, left, own.entries.shape[1], min(most_place, _PLACES)
        )
        new_worth = own.worth(table, sample)
        shift = (left - new_worth).mean()
        own.offsets[output] += shift
        counts += new_worth - worth + shift
    return float(errors_at(counts).std())


def _errors(loss: Deviance, wanted: Floats, unit: float, counts: Floats) -> Floats:
    """Return how many counts too high each row is. On a shifted log scale, that is the gradient of the deviance."""
    return np.asarray(loss.gradient(counts[:, None] * unit, wanted[:, None])[:, 0] / unit)


def count_units(objective: Objective) -> NDArray[np.float64]:
    """Return, for each target, the score of the objective that a count of 1 stands for."""
    spans = np.ptp(objective.wanted.reshape(-1, objective.outputs), axis=0)
    return np.asarray(np.where(spans > 0, spans, 1) / 2**_PLACES, np.float64)


def train_sum(
    positions: NDArray[Any],
    objective: Objective,
    draws: Indices,
    recipe: Recipe,
    lean: float,
    units: NDArray[np.float64],
    rng: np.random.Generator,
    advance: Callable[[], None],
) -> Sum:
    """Train one member, in counts that are worth these `units`. The arguments are otherwise those of `train_member`.

    In the second half of training, the objective's stray rows are pushed from where they then are by `lean`, from -1
    to 1, so that members which lean differently disagree there.
    """
    axes, outputs, wanted = recipe.axes, objective.outputs, objective.wanted
    strays = objective.strays.densities * (axes.top + 1) if objective.strays else np.zeros((0, axes.inputs), np.float32)
    bank = useful_comparators(axes, np.concatenate([positions[np.unique(draws)], strays]), ())
    tables, (pins,) = outputs * recipe.tables_per_output(outputs), recipe.pins
    wiring = np.array([rng.choice(len(bank.comparators), pins, len(bank.comparators) < pins) for _ in range(tables)])
    entries, offsets = np.zeros((tables, 1 << pins), np.uint8), wanted[draws].mean(axis=0) / units
    own = Sum(Candidates(bank, axes, (), 1), wiring, entries, np.full(tables, -1), offsets)
    noise = (recipe.input_noise * positions[draws].std(axis=0)).astype(np.float32)
    sizes, stray_targets = sweep_sizes(recipe), np.zeros((0, outputs))
    for number, size in enumerate(sizes):
        rows = rng.choice(draws, size)
        noisy = positions[rows] + noise * rng.standard_normal((size, axes.inputs), np.float32)
        targets, errors = wanted[rows], []
        if len(stray_targets):
            picked = rng.integers(len(strays), size=int(_STRAY_SHARE * size))
            noisy[: len(picked)], targets[: len(picked)] = strays[picked], stray_targets[picked]
        sample = Sample(own.candidates, noisy, rng)
        for output, (scale, unit) in enumerate(zip(objective.loss.units, units.tolist(), strict=True)):
            errors.append(_sweep(own, output, sample, partial(_errors, Deviance((scale,)), targets[:, output], unit)))
        if number == len(sizes) // 2 - 1 and len(strays):
            there = np.transpose([own.counts(k, Sample(own.candidates, strays, rng)) for k in range(outputs)])
            stray_targets = (there + lean * _STRAY_REACH * np.array(errors)) * units
        advance()
    return own


def _addends(own: Sum, output: int, bias: int) -> list[tuple[LookupTable, int]]:
    """List an output's tables with their places. A bias takes a table that always gives 1 for each of its bits."""
    tables = [k for k in own.tables_of(output) if own.entries[k].any()]
    fitted = [(lookup_table(own.pins[k].tolist(), own.entries[k]), int(own.places[k])) for k in tables]
    always = LookupTable(fitted[0][0].pins[:1] if fitted else (0,), 0b11)
    return fitted + [(always, place) for place in range(bias.bit_length()) if bias >> place & 1]


def members_of(
    sums: Sequence[Sum], recipe: Recipe, units: Sequence[Units], counts: NDArray[np.float64]
) -> tuple[tuple[TableMember, ...], tuple[Units, ...]]:
    """Describe members that count alike, with what their scores stand for. `counts` are the `count_units`.

    The members share each output's least offset, and add the rest as a bias. Every output also needs the same places,
    so those that it lacks go to a table that always gives 0, which synthesis removes.
    """
    offsets = np.array([own.offsets for own in sums])
    lowest = min((int(own.places[k]) for own in sums for k in np.flatnonzero(own.entries.any(axis=1))), default=0)
    biases = np.round((offsets - offsets.min(axis=0)) / 2**lowest).astype(int) << lowest
    listed = [
        [_addends(own, k, int(bias)) for k, bias in enumerate(row)] for own, row in zip(sums, biases, strict=True)
    ]
    needed = Counter({lowest: 1})
    for addends in (addends for outputs in listed for addends in outputs):
        needed |= Counter(place for _, place in addends)
    members = []
    for own, outputs in zip(sums, listed, strict=True):
        never = LookupTable(next((addends[0][0].pins[:1] for addends in outputs if addends), (0,)), 0)
        numbers, all_addends = dict[LookupTable, int](), []
        for addends in outputs:
            spare = [(never, place) for place in (needed - Counter(place for _, place in addends)).elements()]
            ordered = sorted(addends + spare, key=lambda each: each[1])
            all_addends.append(
                tuple(Addend(numbers.setdefault(table, len(numbers)), place - lowest) for table, place in ordered)
            )
        members.append(member_of(recipe.axes, own.candidates.bank, (), [list(numbers)], tuple(all_addends)))
    shared = (
        replace(each, offset=each.offset + each.scale * count * offset, scale=each.scale * count * 2**lowest)
        for each, count, offset in zip(units, counts.tolist(), offsets.min(axis=0).tolist(), strict=True)
    )
    return tuple(members), tuple(shared)
