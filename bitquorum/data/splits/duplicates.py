"""Rows with the same inputs are either copies of one example, or separate examples that agree by chance."""

from math import prod

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.columns.identifiers import MOST_CATEGORIES

_COVERED_SHARE = 0.5
_EXPLAINED_SHARE = 0.8


def patterns(inputs: pd.DataFrame) -> NDArray[np.int64]:
    """Number the different rows from 0. The target has no part in this, or a label would decide a row's side."""
    numbers = np.zeros(len(inputs), dtype=np.int64)
    for _, column in inputs.items():
        cells, different = column.factorize(use_na_sentinel=False)
        numbers, seen = pd.factorize(numbers * len(different) + cells)
        if len(seen) == len(inputs):
            break
    return numbers


def repeats_are_natural(inputs: pd.DataFrame, different_rows: int) -> bool:
    """Tell whether the inputs have so few combinations that new rows will repeat the training rows too."""
    sizes = [column.nunique(dropna=False) for _, column in inputs.items()]
    if sum(size > 1 for size in sizes) <= 1:
        return different_rows <= MOST_CATEGORIES  # A lone column covers its own values, whatever they are.
    if different_rows / prod(sizes) >= _COVERED_SHARE:
        return True
    # Where some values are rare, only the likely combinations are covered. Shuffling each column separates any copies,
    # and leaves the repeats that chance explains.
    rng = np.random.default_rng(0)
    shuffled = pd.DataFrame({name: rng.permutation(column.factorize()[0]) for name, column in inputs.items()})
    repeats_by_chance = len(inputs) - (patterns(shuffled).max() + 1)
    return bool(repeats_by_chance >= _EXPLAINED_SHARE * (len(inputs) - different_rows))
