"""A row's weight says how much it counts. A row of weight 0 is treated as if it were not in the table."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bitquorum.data.table import Table
from bitquorum.errors import InputError


def weighted_rows(table: Table, weights: ArrayLike | None) -> tuple[Table, pd.Series]:
    """Return the table without its rows of weight 0, and the weights of the rest under the same index."""
    lines = table.cells[0].index
    if weights is None:
        return table, pd.Series(1, lines, np.float32)
    try:
        with np.errstate(over="ignore"):
            given = np.asarray(weights, dtype=np.float32)
    except (TypeError, ValueError):
        raise InputError("Sample weights must be numbers.") from None
    if given.shape != (len(lines),):
        raise InputError(f"Give one sample weight for each of {len(lines):,} rows. Their shape is {given.shape}.")
    bad = np.flatnonzero(~np.isfinite(given) | (given < 0))
    if len(bad):
        place = f"{table.name}, {table.unit} {lines[bad[0]]}"
        raise InputError(f"{place} has the sample weight {given[bad[0]]:g}. Give a finite number, 0 or more.")
    kept = given > 0
    if not kept.any():
        raise InputError("Every sample weight is zero. Give some rows a weight above zero.")
    return replace(table, cells=tuple(cells[kept] for cells in table.cells)), pd.Series(given, lines)[kept]
