"""Training one member of table neurons by gradient descent, on the bits of its own streams."""

from collections.abc import Callable
from math import cos, pi

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from bitquorum.spec.source import Source
from bitquorum.spec.table.member import TableMember
from bitquorum.train.table.batches import Batches
from bitquorum.train.table.multilinear import Floats, Indices
from bitquorum.train.table.network import Network
from bitquorum.train.table.recipe import Recipe

_ROWS_SCORED, _ROWS_LEARNED = 256, 64
"""A step scores many rows, and takes gradients for a few of them, chiefly those that it gets wrong."""
_MOST_TICKS = 16
"""Of a longer pass, a step sees one stretch of this many ticks."""
_RATE = 0.25
_WARM_UP = 0.02
_WIRE_UNTIL = 0.75
_LAST_CAUTION = 2.0
"""The weight of the curvature in wiring rises from 0 to this, so pins roam at first and then settle."""
_SCALE, _SCALE_POWER = 3.5, 0.3


def logit_scale(recipe: Recipe, classes: int) -> float:
    """Return the logit that one count per tick is worth. More ticks resolve smaller leads, so each is worth more."""
    return float(_SCALE * min(recipe.length, _MOST_TICKS) ** _SCALE_POWER / recipe.tables_per_class(classes) ** 0.5)


def train_member(
    codes: NDArray[np.uint16],
    targets: Indices,
    classes: int,
    draws: Indices,
    recipe: Recipe,
    sources: tuple[Source, ...],
    rng: np.random.Generator,
    advance: Callable[[], None],
) -> tuple[TableMember, float]:
    """Train a member, and return it with the logit that one count per tick is worth.

    Parameters
    ----------
    codes: The inputs, with shape (rows, inputs).
    targets: Each row's class, from 0 to `classes - 1`.
    draws: The numbers of the rows to sample batches from. A row may be named several times.
    sources: The member's sources. It is fitted to the draws of their first pass, so it should keep them.
    advance: This is called after each step.
    """
    network = Network(codes[np.unique(draws)], classes, recipe, sources, rng)
    batches = Batches(codes, targets, draws, recipe.input_noise, rng)
    scale = logit_scale(recipe, classes)
    # One thread is faster on matrices this small, and gives the same sums on every run.
    with threadpool_limits(1):
        for step in range(recipe.steps):
            network.set_entries(step / recipe.steps)
            noisy, wanted = batches.sample(_ROWS_SCORED)
            ticks = _ticks(recipe.length, rng)
            # This is the gradient of the cross-entropy on the logits.
            errors = softmax(scale * network.rates(noisy, ticks), axis=0)
            errors[wanted, np.arange(len(wanted))] -= 1
            rows, weights = _hard_rows(np.abs(errors).sum(axis=0), rng)
            _learn(network, noisy[rows], ticks, scale * weights * errors[:, rows], weights, step, recipe.steps)
            advance()
    return network.member(), scale


def _ticks(length: int, rng: np.random.Generator) -> Indices:
    """Pick the ticks of one step. A stretch starts at a multiple of its size, where Sobol points are spread evenly."""
    size = min(length, _MOST_TICKS)
    return (int(rng.integers(length)) // size * size + np.arange(size)) % length


def _hard_rows(errors: Floats, rng: np.random.Generator) -> tuple[Indices, Floats]:
    """Sample rows in proportion to their errors. Return them with the weights that keep the gradient unbiased."""
    shares = errors.astype(np.float64) + 1e-6
    ends = shares.cumsum()
    spacing = ends[-1] / _ROWS_LEARNED
    rows = np.searchsorted(ends[:-1], (np.arange(_ROWS_LEARNED) + rng.random()) * spacing)
    return rows, (spacing / shares[rows]).astype(np.float32)


def _learn(
    network: Network, codes: Floats, ticks: Indices, on_rates: Floats, weights: Floats, step: int, steps: int
) -> None:
    """Update the entries and the wiring from one batch. `on_rates` already has the rows' `weights` in it."""
    done = step / steps
    rate = _RATE * min(1, 0.05 + done / _WARM_UP) * (0.505 + 0.495 * cos(pi * done))
    streams = network.streams(codes, ticks)
    # Gradients that are too small for a normal float would slow every loop down.
    on_counts = np.tile(np.where(np.abs(on_rates) < 1e-8, 0, on_rates / len(ticks)), len(ticks))
    gradients = network.gradients(streams, on_counts)
    for layer, read, (on_entries, on_pins) in zip(network.trained, streams, gradients, strict=False):
        layer.descend(on_entries, rate, step)
        if done < _WIRE_UNTIL:
            densities = read.reshape(len(read), len(ticks), -1).mean(axis=1)
            by_row = on_pins.reshape(*layer.pins.shape, len(ticks), -1).sum(axis=2)
            # Squaring a gradient squares its row's weight, which should count once.
            layer.wiring.observe(densities, by_row, _LAST_CAUTION * done / _WIRE_UNTIL / weights)
            layer.rewire()
