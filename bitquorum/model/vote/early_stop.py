"""The lead that lets a pass stop early."""

import numpy as np
from numpy.typing import NDArray


def lead(scores: NDArray[np.int32]) -> NDArray[np.int32]:
    """Say how far the best class is ahead of the next, from scores of shape (passes, members, classes, rows)."""
    totals = scores.sum(axis=1, dtype=np.int32)
    best, second = totals[:, 0], np.zeros_like(totals[:, 0])
    for total in totals.transpose(1, 0, 2)[1:]:
        best, second = np.maximum(best, total), np.maximum(second, np.minimum(best, total))
    return np.asarray(best - second)
