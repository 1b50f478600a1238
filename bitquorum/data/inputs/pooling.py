"""Images become fewer inputs, each of which is the mean of a block of pixels."""

from dataclasses import dataclass
from itertools import product
from math import ceil, isqrt, prod, sqrt

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.encoding import block_mean
from bitquorum.data.table import Table
from bitquorum.errors import InputError

_ENOUGH_INPUTS = 256
_MOST_CHANNELS = 4
_TRIAL_ROWS, _TRIAL_CELLS = 6000, 20_000_000
_LEAST_VARIANCE_KEPT, _LEAST_FIT_KEPT = 0.6, 0.95


@dataclass(frozen=True)
class Pooling:
    """The columns that hold an image's pixels, and the pixels of each block by its name."""

    pixels: tuple[str, ...]
    blocks: dict[str, tuple[int, ...]]

    def of(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return a column for each block."""
        means = {name: block_mean(frame, self.pixels, block) for name, block in self.blocks.items()}
        return pd.DataFrame(means, frame.index)


def _places(shape: tuple[int, ...]) -> NDArray[np.intp] | None:
    """Number the pixels, with shape (channels, height, width). Flat rows can only be squares of one channel."""
    places = np.arange(prod(shape)).reshape(shape)
    if len(shape) == 1 and isqrt(shape[0]) ** 2 == shape[0]:
        return places.reshape(1, isqrt(shape[0]), -1)
    if len(shape) == 2:
        return places[None]
    if len(shape) == 3:
        return places.transpose(2, 0, 1) if shape[2] <= min(shape[0], _MOST_CHANNELS) else places
    return None


def _pooling(pixels: list[str], places: NDArray[np.intp], side: int) -> Pooling:
    """Blocks at the bottom and at the right are smaller if the side does not divide the image's."""
    channels, height, width = places.shape
    blocks = {}
    for channel, top, left in product(range(channels), range(0, height, side), range(0, width, side)):
        name = f"y{top} x{left}" + (f" c{channel}" if channels > 1 else "")
        blocks[name] = tuple(places[channel, top : top + side, left : left + side].ravel().tolist())
    return Pooling(tuple(pixels), blocks)


def _linear_fit(values: pd.DataFrame, targets: NDArray[np.float64]) -> float:
    """Return the share of the targets' variance that a linear fit explains, on rows that it never saw."""
    from sklearn.linear_model import Ridge

    inputs, is_seen = values.fillna(0).to_numpy(np.float64), np.arange(len(values)) % 3 > 0
    inputs = inputs / (inputs.std(axis=0) + 0.1 * inputs.std() + 1e-300)
    fit = Ridge(alpha=0.05 * len(inputs)).fit(inputs[is_seen], targets[is_seen])
    return max(0, float(fit.score(inputs[~is_seen], targets[~is_seen])))


def _loses_little(pooling: Pooling, pixels: pd.DataFrame, targets: NDArray[np.float64]) -> bool:
    """Tell whether neighbours are alike, as an image's are, and whether their means say as much about the target."""
    pooled = pooling.of(pixels)
    if not pooled.var().mean() >= _LEAST_VARIANCE_KEPT * pixels.var().mean():
        return False
    return not targets.size or _linear_fit(pooled, targets) >= _LEAST_FIT_KEPT * _linear_fit(pixels, targets)


def choose_pooling(
    table: Table, inputs: pd.DataFrame, targets: pd.DataFrame, side: int | None, notes: list[str]
) -> Pooling | None:
    """Pool by `side`. If that is open, pool the large images of an npz file as far as the training rows allow."""
    pixels = list(inputs.columns)
    shape = table.row_shape or (len(pixels),)
    places = _places(shape) if prod(shape) == len(pixels) and "category" not in set(map(str, inputs.dtypes)) else None
    if side and side > 1:
        if places is None:
            raise InputError(
                f"data.pool needs images, and the {len(pixels):,} inputs of {table.name} are not a square of numbers. "
                "Save the images as an npz array of shape (rows, height, width)."
            )
        return _pooling(pixels, places, side)
    if side or places is None or not table.row_shape or len(inputs) < 30:
        return None
    tried = np.random.default_rng(0).permutation(len(inputs))[: min(_TRIAL_ROWS, _TRIAL_CELLS // len(pixels))]
    wanted = np.zeros(0) if targets.empty else pd.get_dummies(targets.iloc[tried]).to_numpy(np.float64)
    for side in range(ceil(sqrt(len(pixels) / _ENOUGH_INPUTS)), 1, -1):
        if _loses_little(pooling := _pooling(pixels, places, side), inputs.iloc[tried], wanted):
            _, height, width = places.shape
            notes.append(f"The rows are images of {height} x {width}, pooled in blocks of {side} x {side} (data.pool).")
            return pooling
    return None
