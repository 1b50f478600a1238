"""Choosing each member's source seeds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.member import Member
from bitquorum.circuit.voter import Vote
from bitquorum.model.kinds import model_of
from bitquorum.model.member import Runs
from bitquorum.train.sources import reseeded

_ROWS = 128
_RUNS_AT_ONCE = 400


def _noise(
    ensemble: Ensemble, members: Sequence[Member], tried: Sequence[Member], codes: NDArray[np.uint16], checks: list[int]
) -> NDArray[np.float64]:
    """Measure each tried member's mean squared distance from exact arithmetic. Each member has a group of them."""
    each, length, are_classes = len(tried) // len(members), ensemble.length, isinstance(ensemble.voter, Vote)
    drawn = Runs.of(tried, 1, length)
    runs = Runs(drawn.members // each, drawn.draws, drawn.passes)
    unmasked = model_of([member.replaced(dropout=None) for member in members])
    ideal = unmasked.exact_rates(codes).transpose(1, 2, 0).repeat(each, axis=0)
    noise = np.zeros(len(tried))
    for ticks, scores in zip(checks, unmasked.running_scores(codes, runs, checks), strict=True):
        error = scores / ticks - ideal
        # A shift that all classes share changes no answer.
        noise += (error.var(axis=1) if are_classes else np.square(error).mean(axis=1)).mean(axis=1)
    return noise.reshape(len(members), each)


def choose_seeds(
    ensemble: Ensemble, codes: NDArray[np.uint16], tries: int, soonest: int, rng: np.random.Generator
) -> Ensemble:
    """Give each member the seeds whose scores on `codes` are closest to exact arithmetic. No label is used.

    `soonest` is the fewest ticks that a pass may run. The scores are compared from there to the full length.
    """
    length = ensemble.length
    checks = sorted({min(length, soonest * 3**k // 2**k) for k in range(length.bit_length() * 2)})
    chosen, group = [], max(1, _RUNS_AT_ONCE // tries)
    for start in range(0, len(ensemble.members), group):
        members = ensemble.members[start : start + group]
        tried = [reseeded(member, length, ensemble.passes, rng) for member in members for _ in range(tries)]
        best = _noise(ensemble, members, tried, codes[:_ROWS], checks).argmin(axis=1)
        chosen += [tried[m * tries + k] for m, k in enumerate(best)]
    return ensemble.replaced(members=tuple(chosen))
