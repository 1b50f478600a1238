"""Members of table neurons, run on a batch of rows. Rows are the last axis of every array here."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.model.member import Disturbance, Members, Runs
from bitquorum.spec.table.member import Table, TableMember

_BATCH_BYTES = 1 << 20
_EXACT_ROWS = 256


class Layer:
    """One layer's tables as arrays."""

    def __init__(self, tables: Sequence[Table]) -> None:
        most = max(len(table.pins) for table in tables)
        # A table with fewer pins repeats its bits, so that whatever is on its spare pins does not matter.
        self.pins = np.array([table.pins + (0,) * (most - len(table.pins)) for table in tables])
        self.entries = np.array(
            [[table.bits >> (entry % (1 << len(table.pins))) & 1 for entry in range(1 << most)] for table in tables],
            np.int8,
        )

    def look_up(self, streams: NDArray[np.int8]) -> NDArray[np.int8]:
        """Return each table's bit, from the bits of the layer before."""
        entry = np.zeros((len(self.pins), streams.shape[1]), np.int8)
        for pin in self.pins.T[::-1]:
            entry += entry
            entry += streams[pin]
        return np.take_along_axis(self.entries, entry, axis=1)

    def densities(self, streams: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return each table's density if its pins were independent, which is the table's multilinear extension."""
        values: NDArray[Any] = self.entries[:, :, None]
        for pin in self.pins.T:
            low, high = values[:, ::2], values[:, 1::2]
            values = low + streams[pin][:, None] * (high - low)
        return values[:, 0]


class _Network:
    """One member as arrays."""

    def __init__(self, member: TableMember) -> None:
        self.draw_bits = member.draw_bits
        self.inputs, levels = np.array(member.comparators).T
        self.floors = (levels << member.draw_bits)[:, None]
        self.layers = [Layer(tables) for tables in member.layers]
        self.counted = np.array([[addend.table for addend in addends] for addends in member.addends])
        self.values = 1 << np.array(member.places, np.int16)

    def above_levels(self, codes: NDArray[np.uint16]) -> NDArray[np.int16]:
        """Say how far each comparator's code is above its level. Its stream is 1 while the draw is below that."""
        return np.asarray(codes.T[self.inputs] - self.floors, np.int16)

    def count(self, streams: NDArray[Any]) -> NDArray[Any]:
        """Return each output's count, from the streams of the last layer."""
        return np.asarray(np.einsum("otr,t->or", streams[self.counted], self.values))

    def tick(
        self, above: NDArray[np.int16], draws: NDArray[np.int64], disturb: Disturbance | None
    ) -> NDArray[np.int16]:
        """Return the counts for one draw from each source."""
        drawn = draws[self.inputs % len(draws), None].astype(np.int16) if len(draws) else 0
        streams = (above > drawn).view(np.int8)
        for layer in self.layers:
            streams = layer.look_up(disturb(streams) if disturb else streams)
        return self.count(disturb(streams) if disturb else streams)

    def exact_rates(self, codes: NDArray[np.uint16]) -> NDArray[np.float64]:
        """Return the counts per tick that endless, independent streams would give."""
        streams = (self.above_levels(codes) / (1 << self.draw_bits)).clip(0, 1)
        for layer in self.layers:
            streams = layer.densities(streams)
        return self.count(streams)


class TableMembers(Members):
    """Tables hold no state, so every tick stands alone."""

    def __init__(self, members: Sequence[TableMember]) -> None:
        self._members = members
        self._networks = [_Network(member) for member in members]

    def batch_rows(self, runs: Runs) -> int:
        widest = max(len(layer) for layer in self._members[0].layers)
        return int(np.clip(_BATCH_BYTES // widest, 32, 4096))

    def counts(
        self, codes: NDArray[np.uint16], runs: Runs, disturb: Disturbance | None = None
    ) -> Iterator[NDArray[np.int16]]:
        above = [network.above_levels(codes) for network in self._networks]
        for draws in runs.draws.transpose(2, 0, 1):
            yield np.stack(
                [self._networks[m].tick(above[m], draws[run], disturb) for run, m in enumerate(runs.members)]
            )

    def exact_rates(self, codes: NDArray[np.uint16]) -> NDArray[np.float64]:
        batches = np.array_split(codes, len(codes) // _EXACT_ROWS + 1)
        rates = [np.hstack([network.exact_rates(batch) for batch in batches]) for network in self._networks]
        return np.stack(rates).transpose(2, 0, 1)

    def connections(self, member: int) -> list[NDArray[np.float64]]:
        network, layers = self._networks[member], []
        streams, start = network.inputs, self._members[member].inputs
        for layer in network.layers:
            reads = np.zeros((len(layer.pins), start))
            np.put_along_axis(reads, streams[layer.pins], 1, axis=1)
            layers.append(reads)
            streams, start = np.arange(start, start + len(reads)), start + len(reads)
        return layers
