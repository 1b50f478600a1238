"""A layer of lookup tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.stages.tables import LookupTable


class TableLayer:
    """One layer's tables as arrays."""

    def __init__(self, tables: Sequence[LookupTable]) -> None:
        most = max(len(table.pins) for table in tables)
        # A table with fewer pins repeats its bits, so that whatever is on its spare pins does not matter.
        self.pins = np.array([table.pins + (0,) * (most - len(table.pins)) for table in tables])
        self.entries = np.array(
            [[table.bits >> (entry % (1 << len(table.pins))) & 1 for entry in range(1 << most)] for table in tables],
            np.int8,
        )
        self._words = np.packbits(self.entries, axis=1, bitorder="little").view(f"<u{max(1, 2**most // 8)}")

    def addresses(self, streams: NDArray[np.int8]) -> NDArray[np.int8]:
        """Return the entry that each table reads, from the bits of the layer before."""
        entry = np.zeros((len(self.pins), streams.shape[1]), np.int8)
        for pin in self.pins.T[::-1]:
            entry += entry  # This shifts the address left, to make room for the next pin's bit.
            entry += streams[pin]
        return entry

    def read(self, addresses: NDArray[np.int8]) -> NDArray[np.int8]:
        """Return each table's bit at these addresses."""
        return np.asarray((self._words >> addresses.view(np.uint8)).astype(np.int8) & 1)

    def look_up(self, streams: NDArray[np.int8]) -> NDArray[np.int8]:
        """Return each table's bit, from the bits of the layer before."""
        return self.read(self.addresses(streams))

    def densities(self, streams: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return each table's density if its pins were independent, which is the table's multilinear extension."""
        values: NDArray[Any] = self.entries[:, :, None]
        for pin in self.pins.T:
            low, high = values[:, ::2], values[:, 1::2]
            values = low + streams[pin][:, None] * (high - low)
        return values[:, 0]
