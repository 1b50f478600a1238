"""A hash of a table's values tells whether a build was trained on it."""

from hashlib import sha256

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.categories import indices_in


def table_digest(files: list[pd.DataFrame], weights: NDArray[np.float32]) -> str:
    """Hash the values column by column, so that neither the form of the files nor the split between them counts."""
    total = sha256()
    for column in files[0]:
        parts = [file[column] for file in files if column in file]
        names = sorted({name for part in parts if part.dtype == "category" for name in part.cat.categories})
        total.update(repr(names).encode())
        for part in parts:
            values = indices_in(names, part) if part.dtype == "category" else part.to_numpy(np.float64) + 0
            # Zero and NaN each have several bit patterns, and infinity is free to stand for a missing cell.
            total.update(np.nan_to_num(values, nan=np.inf).astype(values.dtype.newbyteorder("<")).tobytes())
    if np.any(weights != 1):
        total.update(weights.astype("<f4").tobytes())
    return total.hexdigest()
