"""Recordings as a core takes them, and the windows in them that it answers."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.words import Words

Numbers = NDArray[np.int64]


def places_in(lengths: NDArray[Any]) -> Numbers:
    """Count from 0 within each of some stretches that have these lengths, and follow one another."""
    return np.asarray(np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths), np.int64)


@dataclass(frozen=True, eq=False)
class Windows:
    """Some windows of some recordings, in order. The core starts each recording from a reset."""

    samples: Words
    """The samples of one recording after another, with shape (samples, channels)."""
    starts: Numbers
    """The first sample of each recording, and then their total."""
    recordings: Numbers
    """The recording of each window."""
    ends: Numbers
    """The number of each window's last sample in its recording, from 1."""

    @classmethod
    def all_of(cls, samples: Words, starts: NDArray[Any], window: int, stride: int) -> Self:
        """Take every window that a core answers in these recordings."""
        counts = ((np.diff(starts) - window) // stride + 1).clip(0)
        recordings = np.repeat(np.arange(len(counts)), counts)
        return cls(samples, np.asarray(starts, np.int64), recordings, window + stride * places_in(counts))

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, chosen: NDArray[Any] | slice) -> Self:
        return replace(self, recordings=self.recordings[chosen], ends=self.ends[chosen])

    @property
    def stops(self) -> Numbers:
        """The place among all the samples that follows each window."""
        return np.asarray(self.starts[self.recordings] + self.ends)

    def recording(self, number: int) -> Words:
        """Return the samples of one recording."""
        return self.samples[self.starts[number] : self.starts[number + 1]]

    def trimmed(self) -> Self:
        """Keep only the samples that these windows' answers depend on. The recordings are numbered afresh."""
        used, recordings = np.unique(self.recordings, return_inverse=True)
        lengths = np.zeros(len(used), np.int64)
        np.maximum.at(lengths, recordings, self.ends)
        pieces = [self.recording(number)[:length] for number, length in zip(used, lengths, strict=True)]
        samples = np.concatenate([self.samples[:0], *pieces])
        return type(self)(samples, np.append(0, lengths.cumsum()), recordings, self.ends)
