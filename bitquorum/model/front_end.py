"""The front end, which takes words and gives the members' codes."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.front_end import FrontEnd
from bitquorum.circuit.words import Codes, Words
from bitquorum.model.stages.encoder import encoded


def codes_of(front_end: FrontEnd | None, words: Words) -> Codes:
    """Return what the members read. With no front end, the words are codes already."""
    if front_end is None:
        return words
    codes = np.empty(words.shape, np.uint16 if front_end.encoders or max(front_end.widths) <= 16 else np.int64)
    for number, port in enumerate(front_end.ports):
        unsigned = words[:, number].astype(np.int64) - port.format.least
        codes[:, number] = encoded(front_end.encoders[number], unsigned) if front_end.encoders else unsigned
    return codes


def out_of_range(front_end: FrontEnd, read: Collection[int], words: Words) -> NDArray[np.bool_]:
    """Mark the rows in which one of the inputs that are `read` lies outside its limits."""
    low, high = np.transpose([front_end.ports[number].limits for number in read]).reshape(2, -1)
    checked = words[:, list(read)]
    return np.asarray(((checked < low) | (checked > high)).any(axis=1))
