"""A member of table neurons while it is being trained."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.source import Source
from bitquorum.circuit.stages.tables import LookupTable
from bitquorum.circuit.table.member import Addend, TableMember
from bitquorum.train.table import multilinear
from bitquorum.train.table.axes import Axes
from bitquorum.train.table.comparators import Candidates, useful_comparators
from bitquorum.train.table.layers import Layer, TrainedLayer, counting
from bitquorum.train.table.multilinear import Floats, Indices


@dataclass(frozen=True)
class Recipe:
    """The size of a member, and how long and how roughly it is trained."""

    axes: Axes
    tables: tuple[int, ...]
    """The trained tables of each layer. The last layer's are shared out equally among the outputs, with rounding."""
    pins: tuple[int, ...]
    """The pins of a table in each layer, from 2 to 6."""
    length: int
    """The ticks in one pass."""
    steps: int
    """The number of batches to train on."""
    input_noise: float
    """The noise that is added to the inputs in training, as a share of each one's standard deviation."""
    in_ram: bool = False
    """Whether the trained tables are reloadable."""
    slants: int = 0
    """The most slants that taught tables may read."""

    def tables_per_output(self, outputs: int) -> int:
        """Say how many tables of the last layer each output gets."""
        return max(1, round(self.tables[-1] / outputs))


class Network:
    """Comparators, trained layers, and the counts of the outputs. Samples run tick by tick, and row by row in each.

    If a member is `kept`, the network has its comparators and its wiring, and only its bits are learned.
    """

    def __init__(
        self,
        positions: Floats,
        outputs: int,
        recipe: Recipe,
        sources: tuple[Source, ...],
        rng: np.random.Generator,
        kept: TableMember | None = None,
    ) -> None:
        self._axes, self._outputs, self._sources = recipe.axes, outputs, sources
        self._in_ram, self.learns_wiring = recipe.in_ram, kept is None
        bank = kept.bank if kept else useful_comparators(recipe.axes, positions, sources)
        self.candidates = Candidates(bank, recipe.axes, sources, recipe.length)
        per_output = recipe.tables_per_output(outputs)
        self.trained: list[TrainedLayer] = []
        luts = self.candidates.luts
        for tables, pins in zip((*recipe.tables[:-1], outputs * per_output), recipe.pins, strict=True):
            self.trained.append(TrainedLayer(tables, pins, luts, rng))
            luts = np.zeros(tables, np.float32)
        for layer, tables_kept in zip(self.trained, kept.layers if kept else (), strict=False):
            layer.start_from(tables_kept)
        counters, self._places = counting(outputs, per_output)
        self._layers: list[Layer] = [*self.trained, *counters]
        self._values = np.exp2(self._places, dtype=np.float32)

    def set_entries(self, done: float) -> None:
        """Give the tables the entries that they have when the share `done` of the steps is over."""
        for layer in self.trained:
            layer.set_entries(done)

    def streams(self, positions: Floats, ticks: Indices) -> list[Floats]:
        """Return the streams of the comparators, and then those of each layer."""
        streams = [self.candidates.streams(positions, ticks)]
        for layer in self._layers:
            streams.append(layer.look_up(streams[-1]))
        return streams

    def rates(self, positions: Floats, ticks: Indices) -> Floats:
        """Return each output's mean count over these ticks, with shape (outputs, rows)."""
        counts = self._values @ self.streams(positions, ticks)[-1].reshape(self._outputs, len(self._values), -1)
        return np.asarray(counts.reshape(self._outputs, len(ticks), -1).mean(axis=1))

    def gradients(self, streams: list[Floats], on_counts: Floats) -> list[tuple[Floats, Floats]]:
        """Return the gradients on each trained layer's entries and pins. `on_counts` is (outputs, samples)."""
        on_tables = (on_counts[:, None, :] * self._values[:, None]).reshape(streams[-1].shape)
        found: list[tuple[Floats, Floats]] = []
        for number, layer in reversed(list(enumerate(self._layers))):
            on_entries, on_pins = layer.gradients(streams[number], on_tables)
            found.insert(0, (on_entries, on_pins))
            if number:
                on_tables = multilinear.on_streams(on_pins, layer.pins, len(streams[number]))
        return found[: len(self.trained)]

    def member(self) -> TableMember:
        """Describe the circuit, without the pins that tables in logic ignore or the comparators that no pin reads."""
        self.set_entries(1)
        in_ram = len(self.trained) if self._in_ram else 0
        layers = [
            [
                (_whole_table if depth < in_ram else lookup_table)(*table)
                for table in zip(layer.pins.tolist(), layer.entries, strict=True)
            ]
            for depth, layer in enumerate(self._layers)
        ]
        first, bank = layers[0], self.candidates.bank
        read = sorted({pin for table in first for pin in table.pins})
        numbers = {candidate: number for number, candidate in enumerate(read)}
        layers[0] = [LookupTable(tuple(numbers[pin] for pin in table.pins), table.bits) for table in first]
        shifts = tuple(bank.shifts[candidate] for candidate in read)
        return TableMember(
            inputs=self._axes.inputs,
            code_bits=max(self._axes.widths),
            word_bits=self._axes.word_bits,
            input_sources=self._sources,
            comparators=tuple(bank.comparators[candidate] for candidate in read),
            shifts=shifts if any(shifts) else (),
            layers=tuple(tuple(layer) for layer in layers),
            addends=class_addends(self._outputs, self._places),
            layers_in_ram=in_ram,
        )


def class_addends(classes: int, places: list[int]) -> tuple[tuple[Addend, ...], ...]:
    """Give each class in turn the next tables of the last layer, with these places."""
    return tuple(
        tuple(Addend(table, place) for table, place in enumerate(places, number * len(places)))
        for number in range(classes)
    )


def lookup_table(pins: list[int], entries: NDArray[Any]) -> LookupTable:
    """Describe one table by the pins that matter to it. A constant table keeps one."""
    for pin in reversed(range(len(pins))):
        low, high = entries.reshape(-1, 2, 1 << pin).swapaxes(0, 1)
        if len(pins) > 1 and np.array_equal(low, high):
            pins, entries = pins[:pin] + pins[pin + 1 :], low.ravel()
    return _whole_table(pins, entries)


def _whole_table(pins: list[int], entries: NDArray[Any]) -> LookupTable:
    return LookupTable(tuple(pins), sum(1 << entry for entry in np.flatnonzero(entries).tolist()))
