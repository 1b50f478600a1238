"""Describing the members that coordinate descent has trained. They all have one bank of comparators."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.stages.comparators import Comparator
from bitquorum.circuit.stages.tables import LookupTable
from bitquorum.circuit.table.member import Addend, TableMember
from bitquorum.circuit.task import Units
from bitquorum.train.table.axes import Axes
from bitquorum.train.table.coordinate.classes import Tables
from bitquorum.train.table.coordinate.thresholds import Thresholds
from bitquorum.train.table.coordinate.values import PLACES, Sum
from bitquorum.train.table.layers import counting
from bitquorum.train.table.network import class_addends, lookup_table

_FENCE_PLACE = PLACES - 4
"""A fence moves a member by a sixteenth of the targets' range."""
_LEAST_LEAN = 0.5
"""The members lean from -1 to 1, and the outer quarters heed the fences."""

_Placed = list[tuple[LookupTable, int]]
"""Some tables, each with its place in a sum."""
_Body = tuple[list[list[LookupTable]], tuple[tuple[Addend, ...], ...]]
"""The layers of a member, whose first reads the thresholds on offer, and its addends."""


def sharing(axes: Axes, thresholds: Thresholds, bodies: Sequence[_Body]) -> tuple[TableMember, ...]:
    """Describe members that all keep the thresholds and the slants which any of them reads."""
    read = sorted({pin for (first, *_), _ in bodies for table in first for pin in table.pins})
    kept, numbers = [thresholds.bank.comparators[each] for each in read], {each: k for k, each in enumerate(read)}
    sources = sorted({*range(axes.inputs), *(each.input for each in kept)})
    comparators = tuple(Comparator(sources.index(each.input), each.level) for each in kept)
    return tuple(
        TableMember(
            inputs=axes.inputs,
            code_bits=max(axes.widths),
            word_bits=axes.word_bits,
            input_sources=(),
            slants=tuple(thresholds.slants.terms_of(sources)),
            comparators=comparators,
            shared_by=len(bodies),
            layers=(tuple(LookupTable(tuple(numbers[pin] for pin in pins), bits) for pins, bits in first), *later),
            addends=addends,
        )
        for (first, *later), addends in bodies
    )


def class_members(axes: Axes, thresholds: Thresholds, tables: Tables) -> tuple[TableMember, ...]:
    """Describe the members of a classifier."""
    classes, members, each, _ = tables.pins.shape
    layers, places = counting(classes, each)
    later = [
        [lookup_table(*table) for table in zip(layer.pins.tolist(), layer.entries, strict=True)] for layer in layers
    ]
    bodies = []
    for member in range(members):
        pins = tables.pins[:, member].reshape(classes * each, -1)
        entries = tables.entries[:, member].reshape(classes * each, -1)
        first = [lookup_table(*table) for table in zip(pins.tolist(), entries, strict=True)]
        bodies.append(([first, *later], class_addends(classes, places)))
    return sharing(axes, thresholds, bodies)


def _fitted(own: Sum) -> _Placed:
    tables = np.flatnonzero(own.entries.any(axis=1))
    return [(lookup_table(own.pins[k].tolist(), own.entries[k]), int(own.places[k])) for k in tables]


def _leaning(fences: Sequence[LookupTable], lean: float) -> _Placed:
    """Return the fences as a member adds them. One that leans down adds their inverses, and has a lower offset."""
    if abs(lean) < _LEAST_LEAN:
        return []
    inverses = (LookupTable(pins, bits ^ (1 << (1 << len(pins))) - 1) for pins, bits in fences)
    return [(table, _FENCE_PLACE) for table in (fences if lean > 0 else inverses)]


def _biased(placed: _Placed, bias: int) -> _Placed:
    """Add a table that always gives 1 for each bit of a bias."""
    always = LookupTable(placed[0][0].pins[:1] if placed else (0,), 0b11)
    return placed + [(always, place) for place in range(bias.bit_length()) if bias >> place & 1]


def value_members(
    axes: Axes,
    thresholds: Thresholds,
    sums: Sequence[Sequence[Sum]],
    fences: Sequence[LookupTable],
    offsets: NDArray[np.float64],
    units: Sequence[Units],
    counts: Sequence[float],
) -> tuple[tuple[TableMember, ...], tuple[Units, ...]]:
    """Describe the members of a regression, with what their scores stand for.

    `sums` and `offsets` have an entry for each member and target, and a count of 1 is worth `counts` of the `units`.
    The members share each target's least offset, and add the rest as a bias. Every output also needs the same places,
    so those that it lacks go to a table that always gives 0, which synthesis removes.
    """
    leans = np.linspace(-1, 1, len(sums))
    fitted = [
        [_fitted(own) + _leaning(fences, lean) for own in targets] for targets, lean in zip(sums, leans, strict=True)
    ]
    offsets = offsets - (leans <= -_LEAST_LEAN)[:, None] * (len(fences) << _FENCE_PLACE)
    lowest = min((place for targets in fitted for placed in targets for _, place in placed), default=0)
    biases = np.round((offsets - offsets.min(axis=0)) / 2**lowest).astype(int) << lowest
    listed = [list(map(_biased, targets, own)) for targets, own in zip(fitted, biases.tolist(), strict=True)]
    needed = Counter({lowest: 1})
    for placed in (placed for targets in listed for placed in targets):
        needed |= Counter(place for _, place in placed)
    bodies = []
    for targets in listed:
        never = LookupTable(next((placed[0][0].pins[:1] for placed in targets if placed), (0,)), 0)
        numbers, addends = dict[LookupTable, int](), []
        for placed in targets:
            spare = [(never, place) for place in (needed - Counter(place for _, place in placed)).elements()]
            ordered = sorted(placed + spare, key=lambda each: each[1])
            addends.append(
                tuple(Addend(numbers.setdefault(table, len(numbers)), place - lowest) for table, place in ordered)
            )
        bodies.append(([list(numbers)], tuple(addends)))
    steps = (count * 2**lowest for count in counts)
    return sharing(axes, thresholds, bodies), tuple(
        map(Units.counting, units, (offsets.min(axis=0) * counts).tolist(), steps)
    )
