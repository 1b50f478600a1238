"""Members of lane neurons, run side by side on a batch of rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from bitquorum.model.lanes import encoder, exact
from bitquorum.model.lanes.layer import States, lane_table
from bitquorum.model.member import Disturbance, Members, Runs
from bitquorum.spec.lanes.member import LaneMember

_BATCH_BYTES = 1 << 19
"""Rows go through in batches whose streams fit in a processor's cache. This also bounds the memory."""

_EXACT_ROWS = 8192


class LaneMembers(Members):
    """Rows are the last axis of every array here, so that reading a lane is one contiguous copy."""

    def __init__(self, members: Sequence[LaneMember]) -> None:
        self._members = members
        self._streams = members[0].inputs + members[0].hidden
        self._tables, self._biases = [], []
        for layers in zip(*(member.layers for member in members), strict=True):
            self._tables.append(np.array([lane_table(layer, self._streams) for layer in layers]))
            self._biases.append(np.array([[neuron.bias for neuron in layer.neurons] for layer in layers], np.int8))

    def batch_rows(self, runs: Runs) -> int:
        return int(np.clip(_BATCH_BYTES // (len(runs.members) * self._streams), 32, 4096))

    def counts(
        self, codes: NDArray[np.uint16], runs: Runs, disturb: Disturbance | None = None
    ) -> Iterator[NDArray[np.int8]]:
        first, count, rows = self._members[0], len(runs.members), len(codes)
        # Each run has its streams and a constant 0, and then the inverses of them all, as `lane_table` numbers them.
        streams = np.zeros((count, 2, self._streams + 1, rows), np.int8)
        streams[:, 1] = 1
        flat = streams.reshape(-1, rows)
        offsets = (np.arange(count) * 2 * (self._streams + 1))[:, None, None]

        def publish(span: range, bits: NDArray[np.int8]) -> None:
            bits = disturb(bits) if disturb else bits
            streams[:, 0, span.start : span.stop] = bits
            np.bitwise_xor(bits, 1, out=streams[:, 1, span.start : span.stop])

        def count_lanes(layer: int, tick: int) -> NDArray[np.int8]:
            index = self._tables[layer][runs.members, runs.draws[:, 1 + layer, tick]] + offsets
            total: NDArray[np.int8] = flat.take(index[:, 0], axis=0)
            for lane in range(1, index.shape[1]):
                total += flat.take(index[:, lane], axis=0)
            return total

        hidden = []
        for layer, span, biases in zip(first.layers[:-1], first.spans(), self._biases, strict=False):
            states = States((count, len(span), rows), layer.state_bits, layer.lanes)
            dropped = ~runs.kept[:, span.start - first.inputs : span.stop - first.inputs]
            # A dropped neuron never fires, as if its bias cancelled every lane.
            bias = np.where(dropped, np.int8(-layer.lanes), biases[runs.members])
            hidden.append((span, states, bias[:, :, None].repeat(rows, axis=2)))

        planes, choices = encoder.planes(codes, first.bits), encoder.choices(runs.draws[:, 0])
        for tick in range(runs.draws.shape[2]):
            publish(range(first.inputs), planes[choices[:, tick]])
            for index, (span, states, bias) in enumerate(hidden):
                drive = count_lanes(index, tick)
                drive += bias
                publish(span, states.tick(drive))
            yield count_lanes(len(hidden), tick)

    def exact_rates(self, codes: NDArray[np.uint16]) -> NDArray[np.float64]:
        batches = np.array_split(codes, len(codes) // _EXACT_ROWS + 1)
        rates = [np.concatenate([exact.densities(member, batch)[-1] for batch in batches]) for member in self._members]
        return np.stack(rates, axis=1)

    def connections(self, member: int) -> list[NDArray[np.float64]]:
        layers = zip(self._members[member].layers, self._members[member].spans(), strict=True)
        return [exact.affine(layer, span.start)[0] / layer.phases for layer, span in layers]
