"""The filters that read their own results, and so cannot run a whole array at a time.

Arrays have the shape (samples, recordings). A state has one value for each recording, and is changed in place.
"""

import numpy as np
from numpy.typing import NDArray

from bitquorum.jit import njit

Band = NDArray[np.int32]


@njit(nogil=True)
def smooth(source: Band, shift: int, total: Band, rest: Band) -> tuple[Band, Band]:
    """Return a smoother's two bands. `total` is the average with `shift` more bits, and `rest` what it left over."""
    averages, rests = np.empty_like(source), np.empty_like(source)
    for time in range(source.shape[0]):
        for lane in range(source.shape[1]):
            averages[time, lane], rests[time, lane] = total[lane] >> shift, rest[lane]
            rest[lane] = source[time, lane] - averages[time, lane]
            total[lane] += rest[lane]
    return averages, rests


@njit(nogil=True)
def resonate(source: Band, shifts: Band, signs: Band, damping: int, value: Band, carried: Band) -> Band:
    """Return a resonator's band. Each of two `signs` weighs twice the `value`, shifted right by one of `shifts`."""
    values = np.empty_like(source)
    first_sign, second_sign, first_shift, second_shift = signs[0], signs[1], shifts[0], shifts[1]
    for time in range(source.shape[0]):
        for lane in range(source.shape[1]):
            now = values[time, lane] = value[lane]
            fed_back = first_sign * (2 * now >> first_shift) + second_sign * (2 * now >> second_shift)
            value[lane] = carried[lane] + fed_back
            carried[lane] = source[time, lane] - now + (now >> damping)
    return values
