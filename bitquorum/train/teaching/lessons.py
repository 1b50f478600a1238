"""The rows that members learn from when they have a teacher."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum import progress
from bitquorum.circuit.schema import Schema
from bitquorum.data.encoding import Rows, encode
from bitquorum.data.splits.splitting import set_aside
from bitquorum.train.tasks.units import believed_rows, by_target, units_for
from bitquorum.train.teaching.blend import Blend
from bitquorum.train.teaching.near_rows import near_rows

_ASIDE_SHARE = 0.2
_REAL_SHARE = 0.25
"""The real rows count for this share of all that is learned."""


def with_made_rows(real: Rows, made: Rows, parents: NDArray[np.intp], made_weight: float) -> Rows:
    """Join rows to those that were made from them, each of which counts `made_weight` times as much as its parent.

    A row and those made from it are one group, so that no trial is judged on a near copy of what it learned.
    """
    weights = real.weights[parents] * np.float32(made_weight)
    return real.followed_by(
        replace(made, groups=real.groups[parents], weights=weights, is_made=np.ones(len(made), bool))
    )


def _answers(
    inputs: NDArray[np.float64],
    target: NDArray[np.float64],
    is_aside: NDArray[np.bool_],
    asked: NDArray[np.float64],
    seed: int,
) -> tuple[NDArray[np.float64], float]:
    """Fit a teacher to one target, and return its answers to the `asked` rows and its relative error."""
    # Where targets can be 0, the mean of their logarithms would stand for next to nothing.
    units = units_for(1, target)
    is_log = units.log and not units.shift
    learned = np.log(target) if is_log else target
    teacher = Blend.fit(inputs, learned, is_aside, seed)
    answers = teacher.answers(asked).clip(learned.min(), learned.max())
    return np.exp(answers) if is_log else answers, teacher.error


def taught_rows(schema: Schema, rows: Rows, seed: int) -> tuple[Rows, float]:
    """Add made-up rows with a teacher's answers to the rows of a regression. The teacher sees no others.

    The teacher's squared error on unseen rows comes with them, as a share of the targets' variance.
    """
    rng = np.random.default_rng([seed, 10])
    real = rows.take(believed_rows(rows.targets))
    # Nearness is measured on the scale of the codes, so that a skewed column's tail does not decide it.
    shares = np.transpose([entry.shares_of(column) for entry, column in zip(schema.inputs, real.values.T, strict=True)])
    near, parents = near_rows(pd.DataFrame(shares), rng)
    asked = near.to_numpy()
    drawn = (
        rng.choice(len(real), len(real), p=real.weights / real.weights.sum()) if np.ptp(real.weights) else slice(None)
    )
    is_aside = set_aside(rng.permutation(len(real)), _ASIDE_SHARE, real.groups, None)[drawn]
    with progress.task("Training a teacher"):
        each = (_answers(shares[drawn], target[drawn], is_aside, asked, seed) for target in by_target(real.targets))
        answers, errors = zip(*each, strict=True)
    made = encode(
        np.transpose([entry.value_at(own) for entry, own in zip(schema.inputs, asked.T, strict=True)]), schema
    )
    made = replace(made, targets=np.transpose(answers).reshape(made.targets.shape))
    joined = with_made_rows(real, made, parents, (1 - _REAL_SHARE) / _REAL_SHARE * len(real) / len(made))
    return joined.take(rng.permutation(len(joined))), min(errors)
