"""Whether an ensemble does better than a constant answer, beyond sampling error.

The rows of one group tend to be right or wrong together, so they count as one piece of evidence. Each test gives None
if the evidence is too little to tell.

`groups` may have further columns, which number ever finer parts of them. The finest are the rows themselves by default.
"""

from math import lgamma, log

import numpy as np
import pandas as pd
from numpy.typing import NDArray

LEVEL = 0.025
"""The chance that answers which know nothing of the target pass a test. It is about two standard errors."""

_SHUFFLES, _SHUFFLES_AT_ONCE = 2000, 100
_ENOUGH_GROUPS = 20
"""With fewer groups, even a good regression often gains too unevenly for that to be told from chance."""


def balanced_accuracy(confusion: NDArray[np.integer]) -> NDArray[np.float64]:
    """Average the recalls of the classes that occur. The last two axes are the true class and the answer."""
    rows = confusion.sum(axis=-1)
    recalls = np.diagonal(confusion, axis1=-2, axis2=-1) / np.maximum(rows, 1)
    return np.asarray(recalls.sum(axis=-1) / np.count_nonzero(rows, axis=-1))


def _ever_finer(groups: NDArray[np.int64]) -> NDArray[np.int64]:
    return groups.T if groups.ndim > 1 else np.stack([groups, np.arange(len(groups))])


def _beats_shuffles(answers: NDArray[np.int64], targets: NDArray[np.int64], groups: NDArray[np.int64]) -> bool | None:
    """Test the balanced accuracy against what the same answers give when the labels are shuffled.

    A case is the rows of one class in one group, and its answer is the share of them that each class got. A shuffle
    scores what any constant answer does, on average. It needs no normal approximation, which a rare class would break.
    """
    from scipy.stats import random_table

    classes = np.unique(targets)
    shares = pd.DataFrame(answers[:, None] == classes).groupby([np.searchsorted(classes, targets), groups]).mean()
    different, which = np.unique(shares.round(1), axis=0, return_inverse=True)
    cases = np.zeros((len(classes), len(different)), np.int64)
    np.add.at(cases, (shares.index.get_level_values(0), which), 1)
    by_class = cases.sum(axis=1)
    log_chance_of_perfect = sum(lgamma(count + 1) for count in by_class) - lgamma(by_class.sum() + 1)
    if log_chance_of_perfect > log(LEVEL):
        return None
    if len(different) == 1:  # The answer is itself constant, and there is nothing to shuffle.
        return False
    worth, shuffles = different.T / by_class[:, None], random_table(by_class, cases.sum(axis=0), seed=0)
    scores = [(shuffles.rvs(_SHUFFLES_AT_ONCE) * worth).sum(axis=(1, 2)) for _ in range(_SHUFFLES // _SHUFFLES_AT_ONCE)]
    as_good = np.count_nonzero(np.array(scores) >= (cases * worth).sum() - 1e-12)
    return bool((as_good + 1) / (_SHUFFLES + 1) <= LEVEL)


def classes_beat_constant(
    answers: NDArray[np.int64], targets: NDArray[np.int64], groups: NDArray[np.int64]
) -> bool | None:
    """Test classes. Where the groups are too few to pass the test, their parts can still fail it."""
    if not len(targets):
        return None
    for depth, units in enumerate(_ever_finer(groups)):
        if (verdict := _beats_shuffles(answers, targets, units)) is not None:
            return None if verdict and depth else verdict
    return None


def _are_gains(gains: NDArray[np.float64]) -> bool:
    from scipy.stats import t, wilcoxon

    if 0.5 ** len(gains) > LEVEL or gains.mean() <= 0:
        return False
    standard_error = gains.std(ddof=1) / np.sqrt(len(gains))
    # With a heavy tail a few rows make up nearly all of the mean, and only the ranks can show that the rest gain too.
    return bool(
        gains.mean() > t.isf(LEVEL, len(gains) - 1) * standard_error
        or wilcoxon(gains, alternative="greater").pvalue <= LEVEL
    )


def values_beat_constant(
    predictions: NDArray[np.float64], targets: NDArray[np.float64], groups: NDArray[np.int64]
) -> bool | None:
    """Test the squared errors against those of the targets' mean, group by group."""
    if 0.5 ** len(targets) > LEVEL or np.ptp(targets) == 0:
        return None
    gains = (targets - targets.mean()) ** 2 - (targets - predictions) ** 2
    by_group, *_, by_part = (pd.Series(gains).groupby(units).mean().to_numpy() for units in _ever_finer(groups))
    if _are_gains(by_group):
        return True
    return None if len(by_group) < _ENOUGH_GROUPS and _are_gains(by_part) else False


def order_beats_constant(
    predictions: NDArray[np.float64], targets: NDArray[np.float64], groups: NDArray[np.int64]
) -> bool:
    """Test whether the groups with higher predictions have the higher targets."""
    from scipy.stats import spearmanr

    means = pd.DataFrame({"prediction": predictions, "target": targets}).groupby(groups).mean()
    return bool(means.nunique().min() > 1 and spearmanr(means, alternative="greater").pvalue <= LEVEL)
