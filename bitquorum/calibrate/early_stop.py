"""Calibrating the lead at which a pass stops early."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from bitquorum.calibrate.rank import conformal_rank, rows_needed
from bitquorum.circuit.answers import ClassAnswers
from bitquorum.circuit.clocks import least_lag
from bitquorum.circuit.ensemble import EarlyStop, Ensemble
from bitquorum.circuit.words import Words
from bitquorum.model.ensemble import Model
from bitquorum.model.vote.early_stop import lead

_HISTORY_BYTES = 1 << 26


def _unsafe_leads(model: Model, words: Words, leads: list[int], lag: int) -> NDArray[np.int64]:
    """Return, for each row, the largest of `leads` that changes its answer, or 0."""
    length = model.ensemble.length
    history = np.array(list(model.running_scores(words)))
    largest_so_far = np.maximum.accumulate([lead(scores) for scores in history], axis=0)
    full = ClassAnswers.of(model.decide(history[-1], length)).class_
    unsafe = np.zeros(len(words), np.int64)
    for each in leads:
        ticks = np.minimum((largest_so_far < each).sum(axis=0) + 1 + lag, length)
        scores = np.take_along_axis(history, ticks[None, :, None, None] - 1, axis=0)[0]
        unsafe[ClassAnswers.of(model.decide(scores, ticks)).class_ != full] = each
    return unsafe


def calibrate_early_stop(ensemble: Ensemble, words: Words, share: float) -> tuple[EarlyStop | None, list[str]]:
    """Find the smallest lead at which a new row's answer changes with chance at most `share`, and any notes."""
    lag, rank = least_lag(ensemble), conformal_rank(1 - share, len(words))
    if rank > len(words):
        return None, [
            f"stream.early_stop = {share:g} needs {rows_needed(1 - share):,} validation rows. These {len(words):,} "
            f"are too few: they support {1 / (len(words) + 1):.2g} or more. Every row runs the full length. "
            "Raise stream.early_stop or train.validation"
        ]
    if lag + 1 >= ensemble.length:
        return None, [f"A pass cannot stop before {lag + 1} ticks, so at this stream.length every row runs in full"]
    most = len(ensemble.members) * ensemble.scores.top + 1
    leads = sorted({*range(1, 32), *np.geomspace(32, max(32, most), 96).round().astype(int).tolist()})
    row_bytes = 4 * ensemble.length * ensemble.votes * ensemble.outputs
    model = Model(ensemble)
    batches = np.array_split(words, min(len(words), ceil(len(words) * row_bytes / _HISTORY_BYTES)))
    unsafe = np.sort(np.concatenate([_unsafe_leads(model, batch, leads, lag) for batch in batches]))
    return EarlyStop(lead=next(each for each in leads if each > unsafe[rank - 1]), lag=lag), []
