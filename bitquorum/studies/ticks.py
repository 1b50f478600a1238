"""Quality as a run goes on."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.model.ensemble import Model
from bitquorum.spec.trained import Trained
from bitquorum.studies.study import losses, quality


def by_ticks(trained: Trained, codes: NDArray[np.uint16], targets: NDArray[Any]) -> dict[int, float]:
    """The accuracy or RMSE if every pass were cut at each power of two, and at the full length."""
    model, length, sums, start = Model(trained.ensemble), trained.ensemble.length, Counter[int](), 0
    for batch in model.split(codes):
        wanted = targets[start : (start := start + len(batch))]
        for ticks, scores in enumerate(model.running_scores(batch), start=1):
            if ticks == length or ticks.bit_count() == 1:
                # A regression's scores are read as counts over the full length.
                whole = scores * length // ticks if trained.band else scores
                sums[ticks] += losses(trained, model.decide(whole, ticks), wanted).sum()
    return {ticks: quality(trained, total / len(codes)) for ticks, total in sums.items()}
