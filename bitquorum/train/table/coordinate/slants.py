"""Finding slants: sums of a few inputs, along which a teacher's answers change.

Around a row picked at random, the teacher's answer is regressed on the inputs, one term at a time and with
power-of-two weights. For classes, that answer is the log odds of the two likeliest, near the border between them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.stages.slants import Slant, SlantBank, Term
from bitquorum.circuit.words import Codes
from bitquorum.train.table.multilinear import Floats

Numbers = NDArray[np.float64]
Weights = list[tuple[int, float]]
"""Some inputs, each with its weight."""

ROWS = 6000
"""This many rows are enough to find slants in."""
_TRIES, _MOST_INPUTS = 32, 128
_NEAREST_SHARES, _LEAST_ROWS = (0.1, 0.3, 1.0), 200
"""A regression takes the nearest rows that hold one of these shares of the weight."""
_MOST_TERMS, _TERM_GAIN, _SLANT_GAIN = 6, 1.04, 1.1
"""Each term must explain this many times the variance of those before it, and a slant that of the best single input."""
_MOST_LIKENESS = 0.95
_STEPS_PER_SPREAD = 24
"""A slant keeps so many low bits that its standard deviation among its rows spans about this many steps."""
_LEAST_CHANCE = 0.02


class _Found(NamedTuple):
    gain: float
    """The share of the variance that it explains beyond the best single input."""
    weights: Weights
    spread: float


def _dense(weights: Weights, inputs: int) -> Numbers:
    numbers, values = zip(*weights, strict=True)
    return np.bincount(numbers, values, inputs).astype(np.float64)


def _with_best_term(weights: Weights, covariance: Numbers, with_target: Numbers) -> tuple[Weights, float]:
    """Add the term with which the sum explains the most variance, and return that too."""
    dense, variances = _dense(weights, len(covariance)), np.diag(covariance)[:, None]
    variance = max(float(dense @ covariance @ dense), 1e-9)
    sizes = 2.0 ** (np.round(np.log2(variance / variances) / 2) + np.arange(-3, 3))
    tried = np.hstack([sizes, -sizes])
    spreads = 1.000001 * variance + 2 * tried * (covariance @ dense)[:, None] + tried**2 * variances
    explained = np.square(dense @ with_target + tried * with_target[:, None]) / spreads
    number, size = np.unravel_index(explained.argmax(), explained.shape)
    return [*weights, (int(number), float(tried[number, size]))], float(explained.max())


def _regressed(inputs: Numbers, target: Numbers, row_weights: Numbers) -> _Found | None:
    moments = np.cov(np.column_stack([inputs, target]).T, aweights=row_weights) + 1e-9 * np.eye(inputs.shape[1] + 1)
    covariance, with_target = moments[:-1, :-1], moments[-1, :-1]
    singles = with_target**2 / np.diag(covariance)
    weights, explained = [(int(singles.argmax()), 1.0)], singles.max()
    while len(weights) < _MOST_TERMS:
        more, better = _with_best_term(weights, covariance, with_target)
        for _ in range(len(more)):  # Each term is chosen once more, now that the others are known.
            more, better = _with_best_term(more[1:], covariance, with_target)
        if better <= _TERM_GAIN * explained:
            break
        weights, explained = more, better
    dense = _dense(weights, len(covariance))
    if np.count_nonzero(dense) < 2 or explained < _SLANT_GAIN * singles.max():
        return None
    return _Found((explained - singles.max()) / moments[-1, -1], weights, float(np.sqrt(dense @ covariance @ dense)))


def _regions(
    standard: Numbers, wanted: Floats, are_classes: bool, rng: np.random.Generator
) -> Iterator[tuple[NDArray[np.intp], Numbers, Numbers]]:
    """Yield some rows that lie near each other, with what is to be explained there and their weights."""
    chances = 1.001 - np.square(wanted, dtype=np.float64).sum(axis=1) if are_classes else np.ones(len(wanted))
    for centre in rng.choice(len(wanted), _TRIES, p=chances / chances.sum()):
        target, weights = wanted[:, rng.integers(wanted.shape[1])], np.ones(len(wanted))
        if are_classes:
            first, second = wanted[:, np.argsort(-wanted[centre], kind="stable")[:2]].T
            target = np.log((first + _LEAST_CHANCE) / (second + _LEAST_CHANCE))
            weights = np.sqrt(first * second) + _LEAST_CHANCE * (first + second) + 1e-9
        order = np.square(standard - standard[centre]).sum(axis=1).argsort()
        enough = np.searchsorted(weights[order].cumsum() / weights.sum(), rng.choice(_NEAREST_SHARES))
        rows = order[: max(_LEAST_ROWS, int(enough))]
        yield rows, target[rows].astype(np.float64), weights[rows].astype(np.float64)


def _slant(found: _Found, numbers: NDArray[np.intp], widths: tuple[int, ...]) -> Slant:
    """Turn weights into shifts. A term that is shifted out altogether is left out."""
    step = 2.0 ** round(np.log2(found.spread / _STEPS_PER_SPREAD + 1e-9))
    step = max(step, min(abs(weight) for _, weight in found.weights))  # The finest term need not be shifted left.
    terms = [Term(int(numbers[k]), round(np.log2(step / abs(weight))), weight < 0) for k, weight in found.weights]
    kept = [term for term in terms if term.shift < widths[term.input]]
    return tuple(term._replace(is_subtracted=term.is_subtracted != kept[0].is_subtracted) for term in kept)


def find_slants(
    codes: Codes, widths: tuple[int, ...], wanted: Floats, are_classes: bool, most: int, rng: np.random.Generator
) -> SlantBank:
    """Return up to `most` slants that differ from each other, with the most useful first."""
    graded = np.flatnonzero([len(np.unique(column)) > 2 for column in codes.T] if most else [])
    if len(graded) < 2:
        return SlantBank((), widths)
    numbers = np.sort(rng.permutation(graded)[:_MOST_INPUTS])
    inputs = codes[:, numbers].astype(np.float64)
    regions = _regions(inputs / inputs.std(axis=0), wanted, are_classes, rng)
    found = filter(None, (_regressed(inputs[rows], target, weights) for rows, target, weights in regions))
    slants, values = list[Slant](), list[Numbers]()
    for each in sorted(found, reverse=True):
        slant, own = _slant(each, numbers, widths), inputs @ _dense(each.weights, len(numbers))
        is_new = all(np.corrcoef(own, other)[0, 1] ** 2 < _MOST_LIKENESS for other in values)
        if len(slants) < most and is_new and SlantBank((slant,), widths).fits():
            slants.append(slant)
            values.append(own)
    return SlantBank(tuple(slants), widths)
