"""Tests that a table of bits, passes by neurons, could be independent draws at a given rate."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import norm

from bitquorum.record import Record

_LAGS = 8
LEVEL = 1e-4
"""The chance that one test fails on truly random bits."""


class Verdict(Record):
    """The result of one statistical test."""

    test: str
    worst: float
    """The largest deviation, in standard errors."""
    limit: float
    passed: bool


def _verdict(test: str, deviations: NDArray[np.float64]) -> Verdict:
    # The worst of many deviations is allowed to be larger than one alone.
    limit = float(norm.isf(LEVEL / 2 / max(1, deviations.size)))
    worst = float(np.abs(deviations).max(initial=0))
    return Verdict(test=test, worst=worst, limit=limit, passed=worst <= limit)


def check_bits(bits: NDArray[np.bool_], rate: float) -> tuple[Verdict, ...]:
    """Test each neuron's rate, and the correlations between neurons and between nearby passes."""
    passes = len(bits)
    scaled = (bits - rate) / np.sqrt(rate * (1 - rate))
    pairs = (scaled.T @ scaled)[np.triu_indices(bits.shape[1], 1)]
    lagged = [scaled[:-lag].T @ scaled[lag:] / np.sqrt(passes - lag) for lag in range(1, _LAGS + 1)]
    return (
        _verdict("rate of each neuron", scaled.sum(axis=0) / np.sqrt(passes)),
        _verdict("independence between neurons", pairs / np.sqrt(passes)),
        _verdict("independence between passes", np.array(lagged)),
    )
