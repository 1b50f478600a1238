"""Layers of tables as training sees them: those that learn, and the fixed one that makes counting cheaper."""

from collections.abc import Sequence
from functools import cache, reduce
from math import ceil

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.stages.tables import LookupTable
from bitquorum.train.adam import Adam
from bitquorum.train.table import multilinear
from bitquorum.train.table.multilinear import Floats, Indices
from bitquorum.train.table.wiring import Wiring

_PIN_NOISE = 0.1
"""A pin's gradient is taken as if each other pin were wrong this often, so that it has one even where the others
make it irrelevant."""
_SMOOTHING = 0.05
"""Each entry shares this much of its gradient with its neighbours, which trains entries that few rows reach."""
_START_SPREAD, _KEPT_LOGIT, _LARGEST_LOGIT = 2.0, 0.5, 3.0
_HARDEN_FROM, _HARDEN_UNTIL = 0.45, 0.85
"""Tables are rounded to bits one by one between these shares of the steps, so that the rest can make up for each."""
_FREEZE_AFTER = 0.15
"""A rounded table learns for this share of the steps. Left to go on, its undecided bits would flip until the end."""
GROUP = 4
"""The tables of an output are counted in groups of this many, which is the pins of one cell."""
GROUP_TOP = 3


def _addresses(pins: int) -> NDArray[np.intp]:
    """Return the bit on each pin for each entry of a table, with shape (entries, pins)."""
    return np.arange(1 << pins)[:, None] >> np.arange(pins) & 1


@cache
def _blur(pins: int, flip: float) -> Floats:
    """Return the chance that one address turns into another, if each of its bits flips with the chance `flip`."""
    one_pin = np.array([[1 - flip, flip], [flip, 1 - flip]], np.float32)
    return np.asarray(reduce(np.kron, [one_pin] * pins), np.float32)


class Layer:
    """Tables whose `pins` have the shape (tables, pins), and whose `entries` lie between 0 and 1."""

    def __init__(self, pins: Indices, entries: Floats) -> None:
        self.pins, self.entries = pins, entries

    def look_up(self, streams: Floats) -> Floats:
        """Return the stream of each table."""
        return multilinear.look_up(self.entries, self.pins, streams)

    def gradients(self, streams: Floats, on_outputs: Floats) -> tuple[Floats, Floats]:
        """Return the gradients on the entries and on the pins."""
        # Blurring also flattens the slope along the pin itself, which the division undoes.
        blurred = self.entries @ _blur(self.pins.shape[1], _PIN_NOISE) / np.float32(1 - 2 * _PIN_NOISE)
        return multilinear.gradients(blurred, self.pins, streams, on_outputs)


class TrainedLayer(Layer):
    """Tables with a logit behind each entry. `luts` is the cost of each stream that they can read."""

    def __init__(self, tables: int, pins: int, luts: Floats, rng: np.random.Generator) -> None:
        self.wiring = Wiring(tables, pins, luts, rng)
        # Each table starts as a random threshold function, so that every pin has a steady slope to be wired by.
        weights = rng.normal(size=(tables, pins))
        weights *= _START_SPREAD / np.linalg.norm(weights, axis=1, keepdims=True)
        self._logits = (weights @ (2 * _addresses(pins).T - 1)).astype(np.float32)
        self._adam = Adam(self._logits)
        self._hard_from = rng.uniform(_HARDEN_FROM, _HARDEN_UNTIL, (tables, 1))
        super().__init__(self.wiring.pins, np.zeros_like(self._logits))

    def start_from(self, tables: Sequence[LookupTable]) -> None:
        """Take the pins of some trained tables, and lean towards their bits."""
        self.pins[:] = [table.pins for table in tables]
        bits = np.array([[table.bits >> entry & 1 for entry in range(self._logits.shape[1])] for table in tables])
        self._logits[:] = _KEPT_LOGIT * (2 * bits - 1)

    def set_entries(self, done: float) -> None:
        """Derive the entries from the logits, when the share `done` of the steps is over. At 1 they are all bits."""
        sharpness = 1 + min(1, done / _HARDEN_UNTIL)
        soft = 0.5 + 0.5 * np.tanh(self._logits * (sharpness / 2))
        self.entries = np.where(self._hard_from < done, self._logits > 0, soft)

    def set_bits(self, bits: NDArray[np.uint8]) -> None:
        """Give the tables these entries for good."""
        self._logits[:] = _LARGEST_LOGIT * (2.0 * bits - 1)

    def descend(self, on_entries: Floats, rate: float, done: float) -> None:
        """Take one step of Adam. The gradient passes straight through the sigmoid and the rounding."""
        gradient = on_entries @ _blur(self.pins.shape[1], _SMOOTHING)
        # A table's entries share one second moment, so that an entry that few rows reach moves slowly.
        # If each bit flips half the time, all addresses are equally likely, so the blur takes the table's mean.
        sizes = np.sqrt(np.square(gradient) @ _blur(self.pins.shape[1], 0.5))
        before = self._logits.copy()
        self._adam.step(gradient, rate, sizes)
        np.copyto(self._logits, before, where=done >= self._hard_from + _FREEZE_AFTER)
        self._logits.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT, out=self._logits)

    def rewire(self) -> None:
        """Move the pins that have found better streams."""
        for table, pin in self.wiring.move():
            mirrored = np.arange(self._logits.shape[1]) ^ 1 << pin
            self._logits[table] = self._logits[table, mirrored]
            self._adam.mean[table] = self._adam.mean[table, mirrored]


def groups_of(output: int, tables: int) -> list[Indices]:
    """Return the groups in which one output's `tables` are counted."""
    return np.array_split(np.arange(output * tables, (output + 1) * tables), ceil(tables / GROUP))


def _saturating_counts(outputs: int, tables: int) -> Layer:
    """Return a layer that counts each output's `tables` in groups, as a low and a high bit that stop at 3.

    An adder tree spends two LUTs for each bit that it removes, while these two LUTs turn four bits into two. The price
    is that a count of 4 reads as 3, which training allows for.
    """
    pins, entries = [], []
    for output in range(outputs):
        for group in groups_of(output, tables):
            # A short group repeats a table on its spare pin, and ignores that pin.
            counts = _addresses(GROUP)[:, : len(group)].sum(axis=1).clip(max=GROUP_TOP)
            pins += [np.resize(group, GROUP)] * 2
            entries += [counts & 1, counts >> 1]
    return Layer(np.array(pins), np.array(entries, np.float32))


def counting(outputs: int, tables: int) -> tuple[list[Layer], list[int]]:
    """Return any layer that helps to count each output's `tables`, and the places of the bits that an output adds."""
    if tables < GROUP:
        return [], [0] * tables
    return [_saturating_counts(outputs, tables)], [0, 1] * ceil(tables / GROUP)
