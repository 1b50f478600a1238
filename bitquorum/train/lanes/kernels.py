"""The inner loops of a training step, compiled with numba. They make a step nearly three times as fast as numpy.

Arrays have the members on their first axis, and are changed in place. `network.py` explains loads and offsets.

No loop here calls another. numba would optimise the inner one twice when it compiles them, and once when it loads them
from its cache, so the first training after an install would round differently from all later ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitquorum.jit import njit
from bitquorum.train.objective import Floats

compiled = njit(fastmath=True, error_model="numpy")

# A plain Python number would turn each sum into float64.
_ZERO, _ONE, _SLOPE_OUTSIDE = np.float32(0), np.float32(1), np.float32(0.02)
_FULL = 0.97


class Arrays(NamedTuple):
    """What the loops need of a layer."""

    weights: Floats
    mask: NDArray[np.bool_]
    centres: Floats
    middles: Floats
    """The middle of each neuron's range."""
    halves: Floats
    """How far 1/2 is above each input's mean."""


@compiled
def loads(layer: Arrays) -> tuple[Floats, Floats]:
    """Return each neuron's load, and its offset."""
    weights, mask, centres, middles, halves = layer
    totals, offsets = np.empty_like(centres), np.empty_like(centres)
    for m, n in np.ndindex(centres.shape):
        size = shift = _ZERO
        for k in range(len(halves)):
            kept = weights[m, n, k] * mask[m, n, k]
            size += abs(kept)
            shift += kept * halves[k]
        offsets[m, n] = 2 * (centres[m, n] + shift - middles[m, n])
        totals[m, n] = size + abs(offsets[m, n])
    return totals, offsets


@compiled
def shrink(layer: Arrays, totals: Floats, limit: float) -> None:
    """Scale each overloaded neuron down until it fits. `totals` are the loads."""
    weights, _, centres, middles, halves = layer
    for m, n in np.ndindex(centres.shape):
        if totals[m, n] > limit:
            scale = np.float32(limit / totals[m, n])
            centres[m, n] = middles[m, n] + scale * (centres[m, n] - middles[m, n])
            for k in range(len(halves)):
                weights[m, n, k] *= scale


@compiled
def follow_limit(
    layer: Arrays, totals: Floats, offsets: Floats, limit: float, on_weights: Floats, on_centres: Floats
) -> None:
    """Where a full neuron wants to grow, turn its gradient along the limit, so that its weights compete."""
    weights, mask, centres, middles, halves = layer
    for m, n in np.ndindex(centres.shape):
        if totals[m, n] > _FULL * limit:
            outward = on_centres[m, n] * (centres[m, n] - middles[m, n])
            for k in range(len(halves)):
                outward += on_weights[m, n, k] * weights[m, n, k] * mask[m, n, k]
            pull = np.float32(max(-float(outward), 0) / limit)
            on_offset = np.copysign(pull + pull, offsets[m, n])
            on_centres[m, n] += on_offset
            for k in range(len(halves)):
                on_weights[m, n, k] += np.copysign(pull, weights[m, n, k]) + on_offset * halves[k]


@compiled
def quantised(layer: Arrays, least_phases: int, lanes: int, phases: int) -> tuple[Floats, Floats]:
    """Return the weights in whole phases, and how many idle phases carry 1. Together they fit the lanes."""
    weights, mask, centres, middles, halves = layer
    whole, ones = np.empty_like(weights), np.empty_like(centres)
    least, steps = np.float32(least_phases), np.float32(phases)
    for m, n in np.ndindex(centres.shape):
        used = shift = _ZERO
        for k in range(len(halves)):
            whole[m, n, k] = max(np.rint(abs(weights[m, n, k]) * steps), least) * mask[m, n, k]
            used += whole[m, n, k]
        # Each phase too many is taken from the weight that was rounded up the most.
        for _ in range(int(used) - lanes * phases):
            worst, most = 0, -1e9
            for k in range(len(halves)):
                rounded_up = whole[m, n, k] - abs(weights[m, n, k]) * steps
                if whole[m, n, k] > least and rounded_up > most:
                    worst, most = k, rounded_up
            whole[m, n, worst] -= 1
        for k in range(len(halves)):
            whole[m, n, k] = np.copysign(whole[m, n, k], weights[m, n, k])
            shift += whole[m, n, k] * halves[k]
        idle = max(0.0, lanes * phases - float(used))
        ones[m, n] = min(max(np.rint((centres[m, n] - middles[m, n]) * phases + shift + idle / 2), 0), idle)
    return whole, ones


@compiled
def fade(weights: Floats, mask: NDArray[np.bool_], factor: np.float32) -> None:
    """Scale the pruned weights."""
    weights, mask = weights.ravel(), mask.ravel()
    for i in range(len(weights)):
        weights[i] *= _ONE if mask[i] else factor


@compiled
def add_noisy(values: Floats, centres: Floats, noise: Floats, size: np.float32) -> None:
    """Add each neuron's centre, and `size` times the noise, to values of shape (members, rows, neurons)."""
    for m, row in np.ndindex(values.shape[:2]):
        for n in range(values.shape[2]):
            values[m, row, n] += centres[m, n] + size * noise[m, row, n]


@compiled
def clip(values: Floats) -> Floats:
    """Clip to [0, 1], and return the slopes. The small slope outside lets a silent or saturated neuron come back."""
    slopes, flat = np.empty(values.size, np.float32), values.ravel()
    for i in range(len(flat)):
        clipped = min(max(flat[i], _ZERO), _ONE)
        slopes[i] = _ONE if clipped == flat[i] else _SLOPE_OUTSIDE
        flat[i] = clipped
    return slopes.reshape(values.shape)
