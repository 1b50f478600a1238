"""Members, run side by side on a batch of rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bitquorum.model import encoder, source
from bitquorum.model.neuron import Neurons, lane_table
from bitquorum.spec.member import Member

Disturbance = Callable[[NDArray[np.int8]], NDArray[np.int8]]
"""Takes one tick of a group of streams, and returns the bits that later neurons see."""

_BATCH_BYTES = 1 << 19
"""Rows go through in batches whose streams fit in a processor's cache. This also bounds the memory."""


@dataclass(frozen=True)
class Runs:
    """Everything random about some runs, each of which is one pass of one member."""

    members: NDArray[np.intp]
    """Which member each run uses: shape (runs,)."""
    draws: NDArray[np.int64]
    """Shape (runs, sources, ticks). The encoders' source comes first, then each layer's."""
    kept: NDArray[np.bool_]
    """Shape (runs, hidden neurons)."""

    @classmethod
    def of(cls, members: Sequence[Member], passes: int, length: int) -> Self:
        """The runs that the hardware makes for every row, pass by pass."""
        draws = np.array([[source.draws(each, passes, length) for each in member.sources] for member in members])
        kept = np.array(
            [
                source.masks(member.dropout, passes, member.hidden)
                if member.dropout
                else np.ones((passes, member.hidden), np.bool_)
                for member in members
            ]
        )
        runs = passes * len(members)
        return cls(
            np.tile(np.arange(len(members)), passes),
            draws.transpose(2, 0, 1, 3).reshape(runs, -1, length),
            kept.transpose(1, 0, 2).reshape(runs, -1),
        )


class Members:
    """Runs members of one shape. Rows are the last axis, so that a lane is one contiguous copy."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._first = first = members[0]
        self._streams = first.inputs + first.hidden
        self._tables, self._floors = [], []
        for layers in zip(*(member.layers for member in members), strict=True):
            self._tables.append(np.array([lane_table(layer, self._streams) for layer in layers]))
            self._floors.append(np.array([[neuron.floor for neuron in layer.neurons] for layer in layers], np.int8))

    def batch_rows(self, runs: Runs) -> int:
        """How many rows to give `counts` at once."""
        return int(np.clip(_BATCH_BYTES // (len(runs.members) * self._streams), 32, 4096))

    def counts(
        self, codes: NDArray[np.uint16], runs: Runs, disturb: Disturbance | None = None
    ) -> Iterator[NDArray[np.int8]]:
        """The output neurons' counts, tick by tick: shape (runs, outputs, rows)."""
        first, count, rows = self._first, len(runs.members), len(codes)
        streams = np.zeros((count, 2, self._streams + 1, rows), np.int8)
        streams[:, 1] = 1
        flat = streams.reshape(-1, rows)
        offsets = (np.arange(count) * 2 * (self._streams + 1))[:, None, None]

        def publish(span: range, bits: NDArray[np.int8]) -> None:
            bits = disturb(bits) if disturb else bits
            streams[:, 0, span.start : span.stop] = bits
            np.bitwise_xor(bits, 1, out=streams[:, 1, span.start : span.stop])

        def lanes_set(layer: int, tick: int) -> NDArray[np.int8]:
            index = self._tables[layer][runs.members, runs.draws[:, 1 + layer, tick]] + offsets
            total: NDArray[np.int8] = flat.take(index[:, 0], axis=0)
            for lane in range(1, index.shape[1]):
                total += flat.take(index[:, lane], axis=0)
            return total

        hidden = []
        for layer, span, floors in zip(first.layers[:-1], first.spans(), self._floors, strict=False):
            neurons = Neurons((count, len(span), rows), layer.state_bits, layer.lanes)
            dropped = ~runs.kept[:, span.start - first.inputs : span.stop - first.inputs]
            # A dropped neuron never fires, as if its floor cancelled every lane.
            floor = np.where(dropped, np.int8(-layer.lanes), floors[runs.members])
            hidden.append((span, neurons, floor[:, :, None].repeat(rows, axis=2)))

        planes, choices = encoder.planes(codes, first.source.bits), encoder.choices(runs.draws[:, 0])
        for tick in range(runs.draws.shape[2]):
            publish(range(first.inputs), planes[choices[:, tick]])
            for index, (span, neurons, floor) in enumerate(hidden):
                drive = lanes_set(index, tick)
                drive += floor
                publish(span, neurons.tick(drive))
            yield lanes_set(len(hidden), tick)

    def scores(self, codes: NDArray[np.uint16], runs: Runs, disturb: Disturbance | None = None) -> NDArray[np.int32]:
        """The counts summed over all ticks: shape (rows, runs, outputs)."""
        outputs = len(self._first.layers[-1].neurons)
        scores = np.zeros((len(codes), len(runs.members), outputs), np.int32)
        step = self.batch_rows(runs)
        for start in range(0, len(codes), step):
            batch = codes[start : start + step]
            total = np.zeros((len(runs.members), outputs, len(batch)), np.int32)
            for counts in self.counts(batch, runs, disturb):
                total += counts
            scores[start : start + step] = total.transpose(2, 0, 1)
        return scores
