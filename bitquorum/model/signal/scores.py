"""From recordings to the scores of their windows, in memory that does not grow with their length or the overlap."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.answers import Integers
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.front_end import FrontEnd
from bitquorum.circuit.signal.path import SignalPath
from bitquorum.circuit.signal.windows import Windows
from bitquorum.model.front_end import out_of_range
from bitquorum.model.kinds import model_of
from bitquorum.model.member import Runs
from bitquorum.model.signal.bank import Bands
from bitquorum.model.stages.filters import Past

_TICKS_AT_ONCE, _SAMPLES_AT_ONCE = 1 << 15, 1 << 18


class Scored(NamedTuple):
    """The results of some windows, which are on the first axis."""

    scores: Integers
    """These have the shape (windows, members, outputs)."""
    out_of_range: NDArray[np.bool_]


class _Run:
    """Some recordings side by side, from a reset on."""

    def __init__(self, ensemble: Ensemble, recordings: int) -> None:
        self._path = path = SignalPath.of(ensemble.signal)
        self._front_end, self._read = FrontEnd.of(ensemble.front_end), ensemble.inputs_read
        self._members, self._runs = model_of(ensemble.members), Runs.of(ensemble.members, 1, 1)
        self._starts = np.array(ensemble.score_starts).ravel()
        self._bands = Bands(path.bank, ensemble.formats, {tap.band for tap in path.taps}, recordings)
        self._delays = {key: (Past(depth), depth) for key, depth in path.longest_delays.items()}
        self._totals, self._earlier_totals = np.zeros((), np.int64), Past(path.overlap)

    def _taps(self, words: NDArray[Any]) -> NDArray[np.uint8]:
        """Return the taps' bits, with shape (taps, ticks, recordings)."""
        bands, ticks = dict(self._bands.run(words)), len(words) // self._path.bank.frame
        lines = {key: past.before(bands[key[0]] >= key[1]) for key, (past, _) in self._delays.items()}
        taps = (lines[band, bound][self._delays[band, bound][1] - delay :] for band, bound, delay in self._path.taps)
        return np.stack([each[:ticks] for each in taps]).view(np.uint8)

    def next_strides(self, words: NDArray[Any]) -> Integers:
        """Take whole strides of shape (samples, recordings, channels), and return the window that each ends.

        The result has the shape (strides, recordings, sums). The sums are the scores, and then the number of samples
        that are out of range.
        """
        taps, by_stride = self._taps(words), (len(words) // self._path.stride, -1, words.shape[1])
        counts = next(self._members.running_scores(taps.reshape(len(taps), -1).T, self._runs, [1]))
        outside = out_of_range(self._front_end, self._read, words.reshape(-1, words.shape[2]))
        streams = (*counts.reshape(len(self._starts), -1), outside)
        sums = np.stack([each.reshape(by_stride).sum(axis=1, dtype=np.int64) for each in streams], axis=-1)
        totals = self._totals + sums.cumsum(axis=0)
        self._totals = totals[-1]
        return np.asarray(totals - self._earlier_totals.before(totals)[: len(totals)] + np.append(self._starts, 0))


def _samples_at_once(path: SignalPath) -> int:
    return max(1, min(_SAMPLES_AT_ONCE, _TICKS_AT_ONCE * path.bank.frame) // path.stride) * path.stride


def side_by_side(path: SignalPath, windows: Windows) -> list[Windows]:
    """Cut some windows into batches. Each has one recording, or as many short ones as can be run at once."""
    firsts = np.flatnonzero(np.diff(windows.recordings, prepend=-1))
    cuts, count, longest, most = [0], 0, 0, _samples_at_once(path)
    for first, length in zip(firsts, windows.ends[np.append(firsts, len(windows))[1:] - 1], strict=True):
        count, longest = count + 1, max(longest, length)
        if count > 1 and count * longest > most:
            cuts.append(int(first))
            count, longest = 1, length
    return [windows[start:stop] for start, stop in zip(cuts, [*cuts[1:], len(windows)], strict=True)]


def scored(ensemble: Ensemble, windows: Windows) -> Iterator[Scored]:
    """Yield, in order and a stretch at a time, the results of one batch from `side_by_side`."""
    path, sizes = SignalPath.of(ensemble.signal), ensemble.scores
    if not len(windows):
        yield Scored(np.zeros((0, sizes.members, sizes.outputs), np.int64), np.zeros(0, np.bool_))
        return
    recordings, lanes = np.unique(windows.recordings, return_inverse=True)
    run, step, longest = _Run(ensemble, len(recordings)), _samples_at_once(path), int(windows.ends.max())
    for start in range(0, longest, step):
        # A short recording runs on into the next one's samples, which no window of its own holds.
        places = np.arange(start, min(start + step, longest))[:, None] + windows.starts[recordings]
        sums = run.next_strides(windows.samples.take(places, axis=0, mode="clip"))
        own = slice(*np.searchsorted(windows.ends, [start + 1, start + step + 1])) if longest > step else slice(None)
        sums = sums[(windows.ends[own] - start) // path.stride - 1, lanes[own]]
        if len(sums):
            yield Scored(sums[:, :-1].reshape(-1, sizes.members, sizes.outputs), sums[:, -1] > 0)
