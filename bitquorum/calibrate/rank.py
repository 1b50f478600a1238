"""The conformal rank, on which every calibrated constant rests.

If a new row is like the n rows that calibrate, it is as likely to take any of the n + 1 places among them. So its
value is at most the k-th smallest of theirs with a chance of k / (n + 1), whatever the distribution is.
"""

from math import ceil

_ROUNDING = 1e-9
"""This keeps a product such as 0.8 x 5 from coming out just above a whole number."""


def conformal_rank(share: float, rows: int) -> int:
    """Return the least k for which that chance is at least `share`. It exceeds `rows` if they are too few."""
    return ceil(share * (rows + 1) - _ROUNDING)


def rows_needed(share: float) -> int:
    """Return the fewest rows that have a `conformal_rank` for this share."""
    return ceil(share / (1 - share) - _ROUNDING)
