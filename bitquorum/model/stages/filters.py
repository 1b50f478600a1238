"""Filters that run on several recordings side by side, a stretch of samples at a time.

Arrays have the shape (samples, recordings). Each stretch goes on from the one before, and is whole frames.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.stages.filters import Comb, Filter, FrameSum, Resonator, Smoother

Band = NDArray[Any]
Running = Callable[[Band], Sequence[Band]]


class Past:
    """Keeps the last `depth` values of a stream from one stretch to the next. They start as 0."""

    def __init__(self, depth: int) -> None:
        self._depth = depth
        self._kept: Band | None = None

    def before(self, values: Band) -> Band:
        """Return a stretch with the values that came before it in front."""
        kept = np.zeros((self._depth, *values.shape[1:]), values.dtype) if self._kept is None else self._kept
        joined = np.concatenate([kept, values])
        self._kept = joined[len(values) :].copy()
        return joined


def _comb(comb: Comb) -> Running:
    past = Past(comb.delay + 1)

    def run(source: Band) -> Sequence[Band]:
        values = past.before(source)
        newer, older = values[comb.delay : -1], values[: len(source)]
        return [(newer - older if comb.subtracts else newer + older) >> int(comb.halves)]

    return run


def _frame_sum(stage: FrameSum, frame: int) -> Running:
    def run(source: Band) -> Sequence[Band]:
        values = (source ^ source >> 31 if stage.of_magnitudes else source) >> stage.dropped
        return [values.reshape(-1, frame, source.shape[1])[:, :-1].sum(axis=1, dtype=np.int64)]

    return run


def _with_feedback(stage: Smoother | Resonator, recordings: int) -> Running:
    from bitquorum.model.stages.feedback import resonate, smooth  # numba is slow to import.

    first, second = np.zeros((2, recordings), np.int32)
    if isinstance(stage, Smoother):
        return lambda source: smooth(source, stage.shift, first, second)
    shifts, signs = np.zeros((2, 2), np.int32)
    for number, (exponent, is_negative) in enumerate(stage.powers):
        shifts[number], signs[number] = 1 - exponent, -1 if is_negative else 1
    return lambda source: [resonate(source, shifts, signs, stage.damping, first, second)]


def running(stage: Filter, frame: int, recordings: int) -> Running:
    """Start a filter from a reset. The result takes a stretch of its source, and gives that of each of its bands."""
    if isinstance(stage, Comb):
        return _comb(stage)
    return _frame_sum(stage, frame) if isinstance(stage, FrameSum) else _with_feedback(stage, recordings)
