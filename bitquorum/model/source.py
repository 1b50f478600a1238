"""The draws of the random sources, and dropout masks."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bitquorum.spec.source import MASK_BITS, Dropout, Lfsr, Register, Source


@lru_cache(maxsize=64)
def _successors(register: Register) -> NDArray[np.int64]:
    """The next state of every state. A step is linear, so the images of the single bits give them all."""
    table = np.zeros(1, np.int64)
    for bit in range(register.width):
        table = np.concatenate([table, table ^ register.step(1 << bit)])
    return table


def _walk(register: Register, starts: NDArray[np.int64], steps: int) -> NDArray[np.int64]:
    """The first `steps` states from each start: shape (starts, steps)."""
    jump, states = _successors(register), starts[:, None]
    while states.shape[1] < steps:
        states, jump = np.concatenate([states, jump[states]], axis=1), jump[jump]
    return states[:, :steps]


def draws(source: Source, passes: int, length: int) -> NDArray[np.int64]:
    """Every draw of one row: shape (passes, ticks)."""
    starts = _walk(source.restart, np.array([source.seed]), passes)[0]
    if isinstance(source, Lfsr):
        values = _walk(source.run, starts, length)
    else:
        points = np.zeros(1, np.int64)
        for direction in source.directions:
            points = np.concatenate([points, points ^ direction])
        values = starts[:, None] ^ points[:length]
    return values & ((1 << source.bits) - 1)


def masks(dropout: Dropout, passes: int, neurons: int) -> NDArray[np.bool_]:
    """Which neurons each pass keeps: shape (passes, neurons)."""
    steps = -(-neurons // dropout.per_step)
    states, state = [], dropout.seed
    for _ in range(passes * steps):
        states.append(state)
        state = dropout.run.step(state)
    values = np.array(states, np.int64)[:, None] >> MASK_BITS * np.arange(dropout.per_step) & (2**MASK_BITS - 1)
    kept: NDArray[np.bool_] = values.reshape(passes, -1)[:, :neurons] >= dropout.sixteenths
    return kept
