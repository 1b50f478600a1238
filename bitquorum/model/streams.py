"""The bits inside one member, tick by tick."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.words import Words
from bitquorum.model.front_end import codes_of
from bitquorum.model.kinds import model_of
from bitquorum.model.member import Runs


@dataclass(frozen=True)
class Streams:
    """What one member does with one row in a whole first pass. Ticks are the last axis of every array."""

    inputs: NDArray[np.int8]
    """The bits of the encoders, with one stream for each input or, for table neurons, for each comparator."""
    layers: tuple[NDArray[np.int8], ...]
    """The bits of each layer's neurons."""
    counts: NDArray[np.int64]
    """What each output counts. Its score is the sum of these, and its head start if it has one."""


def member_streams(ensemble: Ensemble, member: int, words: Words) -> Streams:
    """Run one member on one row of words."""
    alone, seen = ensemble.members[member : member + 1], []

    def record(bits: NDArray[np.int8]) -> NDArray[np.int8]:
        seen.append(bits.flatten())
        return bits

    runs, ticks = Runs.of(alone, 1, ensemble.length), range(1, ensemble.length + 1)
    codes = codes_of(ensemble.front_end, words[None])
    scores = [each.flatten() for each in model_of(alone).running_scores(codes, runs, ticks, record)]
    groups = len(seen) // ensemble.length
    inputs, *layers = (np.transpose(seen[group::groups]) for group in range(groups))
    return Streams(inputs, tuple(layers), np.asarray(np.diff(np.transpose(scores), prepend=0), np.int64))
