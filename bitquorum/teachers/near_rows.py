"""Rows made near the user's, so that a model can be asked what it does between them."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.numbers import as_floats, holds_numbers

_PER_ROW, _LEAST_ROWS, _MOST_ROWS, _MOST_CELLS = 30, 20_000, 120_000, 50_000_000
_NEIGHBOURS, _MOST_CANDIDATES = 12, 20_000
_TOWARDS, _AWAY, _ALONE = 0.6, 0.4, 0.3
"""The furthest that a row moves, as shares of the way to a neighbour: towards it, away from it, and at random."""
_FEW_VALUES, _SWAPPED_SHARE = 64, 0.1


def _moved(column: NDArray[np.float64], parents: NDArray[np.intp], steps: NDArray[np.float64]) -> NDArray[np.float64]:
    """Move values within their column's range. A model may take a number for a category, so few values stay few."""
    seen = np.unique(column[~np.isnan(column)])
    moved = (column[parents] + steps).clip(seen[0], seen[-1])
    if len(seen) <= _FEW_VALUES:
        return np.asarray(seen[np.searchsorted((seen[1:] + seen[:-1]) / 2, moved)])
    return np.asarray(moved.round() if np.all(seen == seen.round()) else moved)


def _neighbours(points: NDArray[np.float64], parents: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.intp]:
    """Pick one of the nearest few points for each parent."""
    from sklearn.neighbors import NearestNeighbors

    candidates = rng.permutation(len(points))[:_MOST_CANDIDATES]
    different, which = np.unique(parents, return_inverse=True)
    index = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(candidates)), algorithm="brute").fit(points[candidates])
    nearest = index.kneighbors(points[different], return_distance=False)
    return np.asarray(candidates[nearest[which, rng.integers(1, nearest.shape[1], size=len(parents))]])


def near_rows(
    rows: pd.DataFrame, rng: np.random.Generator, markers: Sequence[float] = (), most: int | None = None
) -> tuple[pd.DataFrame, NDArray[np.intp]]:
    """Return up to `most` new rows in the same dtypes, and the number of the row that each came from.

    A new row keeps the gaps of its parent, and any of the `markers`, which are numbers that stand for a gap.
    """
    count = min(int(np.clip(_PER_ROW * len(rows), _LEAST_ROWS, most or _MOST_ROWS)), _MOST_CELLS // rows.shape[1])
    parents = np.resize(rng.permutation(len(rows)), count)
    # A step along the line to a neighbour keeps a row plausible, and is short where the user's rows lie close.
    numbers = pd.DataFrame(
        {name: as_floats(column) for name, column in rows.items() if holds_numbers(column) and column.count()}
    )
    numbers = numbers.mask(numbers.isin(markers))
    standard = (numbers - numbers.mean()) / (numbers.std(ddof=0) + 1e-300)
    points = standard.fillna(0).to_numpy() if numbers.size else np.zeros((len(rows), 1))
    near, any_row = _neighbours(points, parents, rng), rng.integers(len(rows), size=count)
    distances = np.sqrt(np.square(points[near] - points[parents]).mean(axis=1))
    along, alone = rng.uniform(-_AWAY, _TOWARDS, count), _ALONE * distances * rng.random(count)
    made: dict[Hashable, Any] = {}
    for name, column in rows.items():
        is_gap = numbers.get(name, column).isna().to_numpy()[parents]
        if name in numbers and not is_gap.all():
            values = numbers[name].to_numpy()
            towards = np.nan_to_num(values[near] - values[parents])
            steps = along * towards + alone * np.nanstd(values) * rng.standard_normal(count)
            made[name] = column.iloc[parents].reset_index(drop=True)
            moved = pd.Series(_moved(values, parents[~is_gap], steps[~is_gap]))
            made[name][~is_gap] = moved.astype(column.infer_objects().dtype).astype(column.dtype).array
        else:
            is_swapped = (rng.random(count) < _SWAPPED_SHARE) & ~is_gap
            made[name] = column.iloc[np.where(is_swapped, any_row, parents)].reset_index(drop=True)
    return pd.DataFrame(made, copy=False), parents
