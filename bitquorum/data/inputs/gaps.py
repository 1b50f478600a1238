"""The training rows decide whether it says anything of the target that a cell is missing."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.inputs.selection import SCORED_ROWS, mutual_information, quantile_bins

_LEVEL = 0.001
"""The chance that a column whose cells are missing at random is found informative."""
_MOST_PARTNERS, _PARTNER_QUANTILES = 32, 4


def columns_with_informative_gaps(inputs: pd.DataFrame, targets: pd.DataFrame, seed: int) -> set[str]:
    """Find the columns in which a target is distributed differently where the cell is missing.

    A gap may only change what another column means, as when a spare sensor stands in for a dead one. So the rows are
    compared all together, and also within the bins of each of the other columns that say most about the target.
    """
    with_gaps = [name for name in inputs.columns if 0 < inputs[name].count() < len(inputs)]
    labelled = np.flatnonzero(targets.notna().all(axis=1))
    if not with_gaps or not len(labelled):
        return set()
    scored = np.random.default_rng(seed).permutation(labelled)[:SCORED_ROWS]
    inputs, targets = inputs.iloc[scored], targets.iloc[scored]
    bins = {name: quantile_bins(inputs[name], _PARTNER_QUANTILES) for name in inputs.columns}

    informative = set()
    for _, target in targets.items():
        outcomes = quantile_bins(target)
        information = {name: mutual_information(own, outcomes) for name, own in bins.items()}
        partners = sorted(information, key=information.__getitem__, reverse=True)[:_MOST_PARTNERS]
        level = _LEVEL / 2 / targets.shape[1]
        for name in with_gaps:
            gaps = inputs[name].isna().to_numpy()
            alone = _p_value(gaps, outcomes, np.zeros_like(outcomes))
            beside = (_p_value(gaps, outcomes, bins[partner]) for partner in partners if partner != name)
            if alone < level or min(beside, default=1) < level / len(partners):
                informative.add(name)
    return informative


def _p_value(gaps: NDArray[np.bool_], outcomes: NDArray[np.intp], strata: NDArray[np.intp]) -> float:
    """Run the G-test of the hypothesis that gaps and outcomes are independent within each stratum."""
    from scipy.special import chdtrc, rel_entr

    counts = np.zeros((strata.max() + 1, 2, outcomes.max() + 1))
    np.add.at(counts, (strata, gaps.astype(np.intp), outcomes), 1)
    counts = counts[counts.any(axis=(1, 2))]
    by_gap, by_outcome = counts.sum(axis=2), counts.sum(axis=1)
    expected = by_gap[:, :, None] * by_outcome[:, None, :] / by_gap.sum(axis=1)[:, None, None]
    freedom = np.sum((np.count_nonzero(by_gap, axis=1) - 1) * (np.count_nonzero(by_outcome, axis=1) - 1))
    return float(chdtrc(freedom, max(0, 2 * rel_entr(counts, expected).sum()))) if freedom else 1.0
