"""An encoder."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.stages.encoder import GAIN_BITS, WordEncoder


def encoded(encoder: WordEncoder, words: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the codes of one input's words, each of which is given less the least word of its format."""
    table = [(start, shift is not None, shift or 0, offset) for start, shift, offset in encoder.segments]
    starts, *columns = np.transpose(table)
    is_sloped, shifts, offsets = np.take(columns, np.searchsorted(starts, words, side="right") - 1, axis=1)
    shifted = words >> shifts.clip(0) << (-shifts).clip(0)
    return np.asarray((offsets + is_sloped * shifted) * encoder.gain >> GAIN_BITS)
