"""The draws of the random sources, and dropout masks."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.source import MASK_BITS, Dropout, Lfsr, LfsrSource, Source


def _apply(tables: NDArray[np.int64], states: NDArray[np.int64]) -> NDArray[np.int64]:
    """Take states through a `_jump`, by looking each of their bytes up in its own table."""
    return np.asarray(np.bitwise_xor.reduce([table[(states >> 8 * k) & 255] for k, table in enumerate(tables)]))


@lru_cache(maxsize=1024)
def _jump(lfsr: Lfsr, doublings: int) -> NDArray[np.int64]:
    """Tabulate what each byte of a state adds to the state `2**doublings` steps on. Steps are linear, so these XOR."""
    if doublings:
        half = _jump(lfsr, doublings - 1)
        return _apply(half, half)
    states = (np.arange(256) << np.arange(0, lfsr.width, 8)[:, None]) % 2**lfsr.width
    return np.array([[lfsr.step(state) for state in row] for row in states.tolist()])


def walk(lfsr: Lfsr, starts: NDArray[np.int64], steps: int) -> NDArray[np.int64]:
    """Return the first `steps` states from each start, with shape (starts, steps)."""
    states = starts[:, None]
    for doublings in range((steps - 1).bit_length()):
        states = np.hstack([states, _apply(_jump(lfsr, doublings), states[:, : steps - states.shape[1]])])
    return states


def draws(source: Source, passes: int, length: int) -> NDArray[np.int64]:
    """Return every draw of one row, with shape (passes, ticks)."""
    starts = walk(source.restart, np.array([source.seed]), passes)[0]
    if isinstance(source, LfsrSource):
        values = walk(source.run, starts, length)
    else:
        points = np.zeros(1, np.int64)
        for direction in source.directions:
            points = np.concatenate([points, points ^ direction])
        values = starts[:, None] ^ points[:length]
    return values & ((1 << source.bits) - 1)


def masks(dropout: Dropout, passes: int, neurons: int) -> NDArray[np.bool_]:
    """Say which neurons each pass keeps, with shape (passes, neurons)."""
    steps = dropout.steps(neurons)
    states = walk(dropout.run, np.array([dropout.seed]), passes * steps)
    values = (states.T >> MASK_BITS * np.arange(dropout.per_step)) & (2**MASK_BITS - 1)
    return np.asarray(values.reshape(passes, -1)[:, :neurons] >= dropout.sixteenths)
