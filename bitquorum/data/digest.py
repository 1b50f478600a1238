"""A hash of a table's values that does not depend on the form of its file."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from bitquorum.data.categories import Categories
from bitquorum.data.columns import Column

Part = tuple[Column, NDArray[np.intp]]
"""A column of one file, and the rows of it that count."""


def digest(columns: Sequence[Sequence[Part]]) -> str:
    """Hash columns, each given as its part in the training file and then its part in the test file, if any."""
    total = sha256()
    for parts in columns:
        names = sorted({name for column, _ in parts if isinstance(column, Categories) for name in column.names})
        total.update(repr(names).encode())
        for column, rows in parts:
            if isinstance(column, Categories):
                total.update(column.among(names)[rows].astype("<i8").tobytes())
            else:
                # Zero and NaN each have several bit patterns; infinity is free to stand for a missing cell.
                total.update(np.nan_to_num(column[rows] + np.float64(0), nan=np.inf).astype("<f8").tobytes())
    return total.hexdigest()
