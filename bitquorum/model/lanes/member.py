"""Members of lane neurons, run side by side on a batch of rows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.lanes.member import LaneMember
from bitquorum.circuit.words import Codes
from bitquorum.model import source
from bitquorum.model.lanes import encoder, exact
from bitquorum.model.lanes.layer import lane_table
from bitquorum.model.lanes.ticks import Batch, Networks, run_ticks
from bitquorum.model.member import Disturbance, Members, Runs
from bitquorum.settings import limits

_BATCH_ROWS, _MOST_STATES = 2048, 1 << 24
"""Rows go through in batches whose streams fit in a processor's cache. The states of all the runs bound the memory."""

_EXACT_ROWS = 8192
_masks = lru_cache(limits.MEMBERS)(source.masks)


class LaneMembers(Members):
    """Rows are the last axis of every array here, so that each step is one short loop over neighbouring bytes."""

    def __init__(self, members: Sequence[LaneMember]) -> None:
        self._members, self._first = members, members[0]
        layers = self._first.layers
        firsts = np.cumsum([0, *(len(layer.neurons) for layer in layers)])
        lanes, state_bits = np.transpose([(layer.lanes, layer.state_bits) for layer in layers]).copy()
        carried = np.zeros((len(members), max(layer.phases for layer in layers), firsts[-1], lanes.max()), np.intp)
        for own, member in zip(carried, members, strict=True):
            for layer, first, after in zip(member.layers, firsts, firsts[1:], strict=False):
                table = lane_table(layer, member.inputs + member.hidden)
                own[: layer.phases, first:after, : layer.lanes] = table.swapaxes(1, 2)
        self._networks = Networks(carried, firsts, lanes, state_bits)
        biases = [[neuron.bias for layer in member.layers for neuron in layer.neurons] for member in members]
        self._biases = np.array(biases, np.int8)

    def batch_rows(self, runs: Runs) -> int:
        return int(np.clip(_MOST_STATES // (len(runs.members) * self._networks.firsts[-1]), 64, _BATCH_ROWS))

    def _batch(self, codes: Codes, runs: Runs) -> Batch:
        first, networks = self._first, self._networks
        draws, biases = runs.draws.copy(), self._biases[runs.members]
        draws[:, 0] = encoder.choices(draws[:, 0])
        # A dropped neuron never fires, as if its bias cancelled every lane.
        for own, member, number in zip(biases, runs.members, runs.passes, strict=True):
            if dropout := self._members[member].dropout:
                is_kept = _masks(dropout, int(runs.passes.max()) + 1, first.hidden)[number]
                own[np.flatnonzero(~is_kept)] = -networks.lanes.max()
        fits_a_byte = (1 << networks.state_bits.max()) // 2 + networks.lanes.max() < 127
        states = np.full((len(runs.members), first.hidden, len(codes)), -1, np.int8 if fits_a_byte else np.int16)
        scores = np.zeros((len(runs.members), first.outputs, len(codes)), np.int32)
        return Batch(encoder.planes(codes, first.bits), runs.members, draws, biases, states, scores)

    def running_scores(
        self, codes: Codes, runs: Runs, ticks: Sequence[int], disturb: Disturbance | None = None
    ) -> Iterator[NDArray[np.int32]]:
        batch = self._batch(codes, runs)
        for start, stop in zip([0, *ticks], ticks, strict=False):
            if disturb:  # Compiled code cannot call back, so Python itself runs the outer loops.
                run_ticks.py_func(self._networks, batch, start, stop, lambda bits: np.copyto(bits, disturb(bits)))
            else:
                run_ticks(self._networks, batch, start, stop, None)
            yield batch.scores

    def exact_rates(self, codes: Codes) -> NDArray[np.float64]:
        batches = np.array_split(codes, len(codes) // _EXACT_ROWS + 1)
        rates = [np.concatenate([exact.densities(member, batch)[-1] for batch in batches]) for member in self._members]
        return np.stack(rates, axis=1)

    def connections(self, member: int) -> list[NDArray[np.float64]]:
        layers = zip(self._members[member].layers, self._members[member].spans(), strict=True)
        return [exact.affine(layer, span.start)[0] / layer.phases for layer, span in layers]
