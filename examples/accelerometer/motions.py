"""Simulated recordings of a hand that holds the sensor, in the sensor's own codes. Nothing here was measured."""

from pathlib import Path

import numpy as np
import pandas as pd
from adxl362 import CODES_PER_G, RATE_HZ
from scipy.spatial.transform import Rotation

MOTIONS = "circle", "rest", "shake", "wave"
_RECORDINGS, _SAMPLES = 30, 256


def recording(rng: np.random.Generator, motion: str, samples: int) -> pd.DataFrame:
    """Return one motion, at a random pace and strength, with the sensor tilted a little."""
    slow_hz, size = rng.uniform(1, 2.5), rng.uniform(0.3, 0.8)
    turns = 2 * np.pi * (slow_hz * np.arange(samples) / RATE_HZ + rng.random())
    x, y, z = np.zeros((3, samples))
    if motion in ("wave", "circle"):
        x = size * np.sin(turns)
    if motion == "circle":
        y = size * np.cos(turns)
    if motion == "shake":
        z = 2 * size * np.sin(4 * turns)
    felt = Rotation.from_rotvec(rng.normal(0, 0.15, 3)).apply(np.column_stack([x, y, z + 1]))
    codes = CODES_PER_G * (felt + rng.normal(0, 0.02, felt.shape))
    return pd.DataFrame(codes.round().clip(-2048, 2047).astype(int), columns=list("xyz"))


def save(folder: Path) -> None:
    """Write a subfolder of CSV files for each motion."""
    rng = np.random.default_rng(0)
    for motion in MOTIONS:
        (folder / motion).mkdir(parents=True, exist_ok=True)
        for number in range(_RECORDINGS):
            recording(rng, motion, _SAMPLES).to_csv(folder / motion / f"{number:02}.csv", index=False)
