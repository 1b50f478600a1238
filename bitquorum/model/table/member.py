"""Members of table neurons, run on a batch of rows. Rows are the last axis of every array here."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.table.member import TableMember
from bitquorum.circuit.words import Codes
from bitquorum.model.member import Disturbance, Members, Runs
from bitquorum.model.stages.comparators import Comparators
from bitquorum.model.stages.slants import with_slants
from bitquorum.model.stages.tables import TableLayer

_BATCH_BYTES = 1 << 22
_EXACT_ROWS, _COVERING_TICKS = 256, 16


class _Network:
    """One member as arrays."""

    def __init__(self, member: TableMember) -> None:
        self.slants, self.comparators = member.slant_bank, Comparators(member.bank)
        self.layers = [TableLayer(tables) for tables in member.layers]
        self.counted = np.array([[addend.table for addend in addends] for addends in member.addends])
        self.values = 1 << np.array(member.places, np.int16)

    def above_levels(self, codes: Codes) -> NDArray[Any]:
        """Say how far each comparator is along its ramp, for the codes of the inputs."""
        return self.comparators.above_levels(with_slants(self.slants, codes))

    def count(self, streams: NDArray[Any]) -> NDArray[Any]:
        """Return each output's count, from the streams of the last layer."""
        if streams.dtype != np.int8:
            return np.asarray(np.einsum("otr,t->or", streams[self.counted], self.values))
        # Bits are added up place by place, which is several times as fast as multiplying each.
        return np.asarray(
            sum(
                streams[self.counted[:, self.values == value]].sum(axis=1, dtype=np.int16) * value
                for value in np.unique(self.values)
            )
        )

    def shown_entries(self, above: NDArray[Any], draws: NDArray[np.int64]) -> Iterator[NDArray[np.intp]]:
        """Yield, from the last layer back, the entries that reach a count in one tick, as (table, entry, row)."""
        streams, addresses = [self.comparators.streams(above, draws)], []
        for layer in self.layers:
            addresses.append(layer.addresses(streams[-1]))
            streams.append(layer.read(addresses[-1]))
        shows = np.zeros(streams[-1].shape, np.bool_)
        shows[self.counted] = True
        for k, layer in reversed(list(enumerate(self.layers))):
            tables, rows = np.nonzero(shows)
            yield np.array([tables, addresses[k][shows], rows])
            # A stream of the layer before shows in a count if flipping it would flip a table that shows.
            before = np.zeros(streams[k].shape, np.bool_)
            for place, pin in enumerate(layer.pins.T):
                tables, rows = np.nonzero(shows & (layer.read(addresses[k] ^ np.int8(1 << place)) != streams[k + 1]))
                before[pin[tables], rows] = True
            shows = before

    def tick(self, above: NDArray[Any], draws: NDArray[np.int64], disturb: Disturbance | None) -> NDArray[np.int16]:
        """Return the counts for one draw from each source."""
        streams = self.comparators.streams(above, draws)
        for layer in self.layers:
            streams = layer.look_up(disturb(streams) if disturb else streams)
        return self.count(disturb(streams) if disturb else streams)

    def exact_rates(self, codes: Codes) -> NDArray[np.float64]:
        """Return the counts per tick that endless, independent streams would give."""
        streams = self.comparators.densities(with_slants(self.slants, codes))
        for layer in self.layers:
            streams = layer.densities(streams)
        return self.count(streams)


class TableMembers(Members):
    """Tables hold no state, so every tick stands alone."""

    def __init__(self, members: Sequence[TableMember]) -> None:
        self._members, self._shape = members, members[0]
        self._networks = [_Network(member) for member in members]
        self._share_a_bank = all((each.bank, each.slants) == (members[0].bank, members[0].slants) for each in members)

    def batch_rows(self, runs: Runs) -> int:
        widest = max(len(layer) for layer in self._shape.layers)
        return int(np.clip(_BATCH_BYTES // widest, 32, 4096))

    def running_scores(
        self, codes: Codes, runs: Runs, ticks: Sequence[int], disturb: Disturbance | None = None
    ) -> Iterator[NDArray[np.int32]]:
        above = [network.above_levels(codes) for network in self._networks[: 1 if self._share_a_bank else None]]
        above *= len(self._networks) // len(above)
        scores = np.zeros((len(runs.members), self._shape.outputs, len(codes)), np.int32)
        for start, stop in zip([0, *ticks], ticks, strict=False):
            for own, member, draws in zip(scores, runs.members, runs.draws, strict=True):
                for tick in range(start, stop):
                    own += self._networks[member].tick(above[member], draws[:, tick], disturb)
            yield scores

    def exact_rates(self, codes: Codes) -> NDArray[np.float64]:
        if not self._shape.sources:  # Without draws, the bits are exact.
            return self.scores(codes, Runs.of(self._members, 1, 1)).astype(np.float64)
        batches = np.array_split(codes, len(codes) // _EXACT_ROWS + 1)
        rates = [np.hstack([network.exact_rates(batch) for batch in batches]) for network in self._networks]
        return np.stack(rates).transpose(2, 0, 1)

    def covering_rows(self, codes: Codes, runs: Runs) -> NDArray[np.intp]:
        """Return, for each entry of each table, the first row whose counts depend on it."""
        picked = []
        for number, network in enumerate(self._networks):
            above = network.above_levels(codes)
            firsts = [np.full(layer.entries.shape, len(codes)) for layer in reversed(network.layers)]
            for draws in runs.draws[number].T[:_COVERING_TICKS]:
                for first, (tables, entries, rows) in zip(firsts, network.shown_entries(above, draws), strict=True):
                    np.minimum.at(first, (tables, entries), rows)
            picked += [first[first < len(codes)] for first in firsts]
        return np.unique(np.concatenate(picked))

    def connections(self, member: int) -> list[NDArray[np.float64]]:
        network, start, layers = self._networks[member], self._members[member].inputs, []
        # A table that reads a slant reads all the inputs in it.
        sums = [np.isin(range(start), [term.input for term in slant]) for slant in network.slants.slants]
        streams = np.vstack([np.eye(start), *sums])[network.comparators.inputs]
        for layer in network.layers:
            layers.append(streams[layer.pins].max(axis=1))
            streams, start = np.eye(len(layer.pins), start + len(layer.pins), start), start + len(layer.pins)
        return layers
