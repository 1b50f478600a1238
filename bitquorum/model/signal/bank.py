"""A bank of filters."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.signal.bank import FilterBank
from bitquorum.model.stages.filters import Band, running
from bitquorum.settings.words import WordFormat


class Bands:
    """Gives the `wanted` bands of some recordings side by side, which all start from a reset."""

    def __init__(
        self, bank: FilterBank, formats: Sequence[WordFormat], wanted: Collection[int], recordings: int
    ) -> None:
        self._bank, self._formats, self._wanted = bank, formats, set(wanted)
        self._channels, self._placed = bank.needed_for(wanted)
        self._running = [running(each, bank.frame, recordings) for each, _ in self._placed]
        self._last_reader = {each.source: number for number, (each, _) in enumerate(self._placed)}

    def _of_channel(self, words: NDArray[Any], number: int) -> Band:
        bits, dropped = self._bank.channels[number]
        centred = words[..., number].astype(np.int64) - (self._formats[number].least + (1 << bits - 1))
        return (centred >> dropped).astype(np.int32, order="C")

    def run(self, words: NDArray[Any]) -> Iterator[tuple[int, Band]]:
        """Take the next words, of shape (samples, recordings, channels), and yield each band with its number.

        A band has the shape (ticks, recordings). None is kept for longer than some filter needs it.
        """
        bands = {number: self._of_channel(words, number) for number in self._channels}
        yield from ((number, band) for number, band in bands.items() if number in self._wanted)
        for place, ((stage, numbers), run) in enumerate(zip(self._placed, self._running, strict=True)):
            source = bands.pop(stage.source) if self._last_reader[stage.source] == place else bands[stage.source]
            for number, band in zip(numbers, run(source), strict=True):
                if number in self._last_reader:
                    bands[number] = band
                if number in self._wanted:
                    yield number, band
