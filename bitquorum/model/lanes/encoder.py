"""The encoders, which turn codes into streams."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.words import Codes


def planes(codes: Codes, bits: int) -> NDArray[np.int8]:
    """Return the bit of each code that each choice picks, with shape (bits + 1, inputs, rows). Choice 0 picks none."""
    shifted = codes.T.astype(np.int32) << 1
    return np.ascontiguousarray(shifted >> np.arange(bits + 1)[:, None, None] & 1, dtype=np.int8)


def choices(draws: NDArray[np.int64]) -> NDArray[np.intc]:
    """Return the bit length of each draw, which picks the code's bit at the place of the draw's highest set bit.

    `2**i` of the draws pick bit `i`, so a stream's density is the code's share of the draws.
    """
    return np.frexp(draws)[1]
