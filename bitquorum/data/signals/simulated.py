"""Simulated vibration of a rotating machine, for the example `machine`. No real machine was recorded.

`python -m bitquorum.data.signals.simulated FOLDER` saves them as WAV files, in a subfolder for each condition.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.signals.formats import from_arrays
from bitquorum.data.signals.source import Source

RATE_HZ, SAMPLES = 4000, 4096
CONDITIONS = "healthy", "imbalance", "misaligned", "bearing"
_RECORDINGS, _CODES, _SPEEDS_HZ = 24, 1500, (40, 60)
_TEETH, _IMPACTS_PER_TURN, _RINGING_HZ = 9, 3.57, 1300


def vibration(rng: np.random.Generator, condition: str, speeds_hz: NDArray[np.float64]) -> NDArray[np.int16]:
    """Return what an accelerometer reads on a machine whose shaft turns at these speeds, one for each sample.

    Every machine hums at its speed, at twice that and where its gears mesh. Imbalance raises the first, and
    misalignment the second and third harmonics. A worn bearing makes the housing ring as each ball passes the flaw.
    """
    turns = rng.random() + np.cumsum(speeds_hz) / RATE_HZ
    sizes = {1: 1.0, 2: 0.3, 3: 0.1, _TEETH: 0.4}
    sizes |= {"imbalance": {1: 2.5}, "misaligned": {2: 1.2, 3: 0.7}}.get(condition, {})
    signal = 0.25 * rng.standard_normal(len(turns))
    for order, size in sizes.items():
        signal += size * rng.lognormal(0, 0.15) * np.sin(2 * np.pi * (order * turns + rng.random()))
    if condition == "bearing":
        seconds = _IMPACTS_PER_TURN * turns % 1 / (_IMPACTS_PER_TURN * speeds_hz)
        signal += 2 * rng.lognormal(0, 0.2) * np.exp(-800 * seconds) * np.sin(2 * np.pi * _RINGING_HZ * seconds)
    return np.asarray((_CODES * rng.lognormal(0, 0.1) * signal).round(), np.int16)


def _recordings() -> Iterator[tuple[str, NDArray[np.int16]]]:
    rng = np.random.default_rng(0)  # The design's seed changes the split, never the recordings.
    for condition in sorted(CONDITIONS):
        for speed in rng.uniform(*_SPEEDS_HZ, _RECORDINGS):
            yield condition, vibration(rng, condition, np.full(SAMPLES, speed))


def machines() -> Source:
    """Return about a second of each of some machines in each condition."""
    conditions, recordings = zip(*_recordings(), strict=True)
    source = from_arrays("machine", np.array(recordings), pd.Series(conditions, name="condition"))
    return replace(source, rate_hz=RATE_HZ, is_audio=True)


def save_recordings(folder: Path) -> None:
    """Write the same recordings into a new folder."""
    from scipy.io import wavfile

    folder.mkdir(parents=True)
    for number, (condition, samples) in enumerate(_recordings()):
        (folder / condition).mkdir(exist_ok=True)
        wavfile.write(folder / condition / f"{number % _RECORDINGS:02}.wav", RATE_HZ, samples)


if __name__ == "__main__":
    save_recordings(Path(sys.argv[1]))
