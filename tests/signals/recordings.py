"""Small recordings that are quick to learn."""

import numpy as np

QUICK = {
    "signal.filters": "haar",
    "signal.coarser": 0,
    "train.input_noise": 0.1,
    "network.hidden": [9],
    "train.steps": 160,
}
PERIODS = {"high": 3, "low": 24, "mid": 8}


def waves(periods, length, seed=0):
    """The first channel has a tone of each period, and the second only noise."""
    rng = np.random.default_rng(seed)
    phases = np.arange(length) / np.array(periods)[:, None] + rng.random((len(periods), 1))
    noise = rng.normal(0, 20, (len(periods), length, 2))
    return (noise + 300 * np.sin(2 * np.pi * phases)[..., None] * [1, 0]).round()


def tones(count, length, seed=0):
    labels = np.resize(list(PERIODS), count)
    return waves([PERIODS[each] for each in labels], length, seed), labels
