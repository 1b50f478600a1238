"""A bank of comparators."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.stages.comparators import ComparatorBank
from bitquorum.circuit.words import Codes


class Comparators:
    """One bank's comparators as arrays. `inputs` says which input each of them reads."""

    def __init__(self, bank: ComparatorBank) -> None:
        self._draws = 1 << bank.draw_bits
        self.inputs, levels = np.array(bank.comparators).T
        self._floors = (levels << bank.draw_bits)[:, None]
        self._shifts = np.array(bank.shifts)[:, None]

    def above_levels(self, codes: Codes) -> NDArray[Any]:
        """Say how far each comparator's code is along its ramp. Its stream is 1 while the draw is below that."""
        read = np.ascontiguousarray(codes.T)[self.inputs]
        if self._shifts.any():
            read = read >> self._shifts.clip(0) << (-self._shifts).clip(0)
        if self._draws == 1:
            return np.asarray(read > self._floors.astype(read.dtype))
        return np.asarray((read - self._floors).clip(0, self._draws), np.int16)

    def streams(self, above: NDArray[Any], draws: NDArray[np.int64]) -> NDArray[np.int8]:
        """Return one tick's bits, from `above_levels` and a draw of each source. The inputs take those in turn."""
        if not len(draws):
            return above.view(np.int8)
        return (above > draws[self.inputs % len(draws), None].astype(np.int16)).view(np.int8)

    def densities(self, codes: Codes) -> NDArray[np.float64]:
        """Return the share of ones in each stream, if it were endless."""
        return np.asarray(self.above_levels(codes) / self._draws)
