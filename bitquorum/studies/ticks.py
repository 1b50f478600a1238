"""Quality as a run goes on."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.trained import Trained
from bitquorum.model.ensemble import Model


def by_ticks(trained: Trained, codes: NDArray[np.uint16], targets: NDArray[Any]) -> dict[int, float]:
    """Return the accuracy or RMSE if every pass were cut at each power of two, and at the full length."""
    model, length, sums, start = Model(trained.ensemble), trained.ensemble.length, defaultdict[int, float](float), 0
    starts = np.array(trained.ensemble.scores.starts, np.int32)[:, None]
    cuts = sorted({length, *(1 << power for power in range(length.bit_length()))})
    for batch in model.split(codes):
        wanted = targets[start : start + len(batch)]
        start += len(batch)
        for ticks, scores in zip(cuts, model.running_scores(batch, cuts), strict=True):
            # A task reads scores as counts over the full length.
            answers = model.decide(starts + (scores - starts) * length // ticks, length)
            sums[ticks] += trained.task.outcomes(answers, wanted).sum()
    return {ticks: trained.task.quality(total / len(codes)) for ticks, total in sums.items()}
