"""What is set on validation rows, with the bit-exact model: voting weights, the early stop and the band."""

from math import ceil, floor

import numpy as np
from numpy.typing import NDArray

from bitquorum.errors import InputError
from bitquorum.model.ensemble import Model
from bitquorum.model.lead import lead
from bitquorum.spec.clocks import least_lag
from bitquorum.spec.ensemble import EarlyStop, Ensemble
from bitquorum.spec.trained import Band
from bitquorum.spec.words import Answers
from bitquorum.train.objective import Units

_TOP_WEIGHT = 15
_HISTORY_BYTES = 1 << 26


def voting_weights(answers: Answers, classes: NDArray[np.int64]) -> tuple[int, ...]:
    """Whole numbers in proportion to each member's log odds of being right, which is best for independent voters."""
    right = (answers["choice"] == classes[:, None, None]).mean(axis=1).sum(axis=0)
    odds = np.log((answers["score"].shape[3] - 1) * (right + 1) / (len(classes) - right + 1)).clip(1e-3)
    return tuple(int(weight) for weight in np.round(_TOP_WEIGHT * odds / odds.max()).clip(1))


def _unsafe_leads(model: Model, codes: NDArray[np.uint16], leads: list[int], lag: int) -> NDArray[np.int64]:
    """For each row, the largest of `leads` that changes its answer, or 0."""
    length = model.ensemble.length
    history = np.array([scores.copy() for scores in model.running_scores(codes)])
    largest_so_far = np.maximum.accumulate([lead(scores) for scores in history], axis=0)
    full = model.decide(history[-1], length)["class"]
    unsafe = np.zeros(len(codes), np.int64)
    for each in leads:
        ticks = np.minimum((largest_so_far < each).sum(axis=0) + 1 + lag, length)
        scores = np.take_along_axis(history, ticks[None, :, None, None] - 1, axis=0)[0]
        unsafe[model.decide(scores, ticks)["class"] != full] = each
    return unsafe


def early_stop(ensemble: Ensemble, codes: NDArray[np.uint16], share: float) -> tuple[EarlyStop | None, list[str]]:
    """The smallest lead at which a new row's answer changes with probability at most `share`, and any notes.

    This is the conformal rule: a new row is as likely as any of the n rows to need the largest lead, so a lead that
    is safe for all but k of them is unsafe for it with probability at most (k + 1) / (n + 1).
    """
    lag, allowed = least_lag(ensemble), floor(share * (len(codes) + 1) + 1e-9) - 1
    if allowed < 0:
        return None, [
            f"stream.early_stop = {share:g} needs {ceil(1 / share) - 1:,} validation rows. These {len(codes):,} "
            f"are too few: they support {1 / (len(codes) + 1):.2g} or more. Every row runs the full length. "
            "Raise stream.early_stop or train.validation"
        ]
    if lag + 1 >= ensemble.length:
        return None, [f"A pass cannot stop before {lag + 1} ticks, so at this stream.length every row runs in full"]
    most = len(ensemble.members) * ensemble.top_score + 1
    leads = sorted({*range(1, 32), *np.geomspace(32, max(32, most), 96).round().astype(int).tolist()})
    row_bytes = 4 * ensemble.length * ensemble.votes * ensemble.outputs
    model, batches = (
        Model(ensemble),
        np.array_split(codes, min(len(codes), ceil(len(codes) * row_bytes / _HISTORY_BYTES))),
    )
    unsafe = np.sort(np.concatenate([_unsafe_leads(model, batch, leads, lag) for batch in batches]))
    return EarlyStop(lead=next(each for each in leads if each > unsafe[-1 - allowed]), lag=lag), []


def band(
    units: Units, length: int, fitted: Answers, answers: Answers, targets: NDArray[np.float64], coverage: float
) -> Band:
    """The split conformal band on `answers` and `targets`, in units of the members' disagreement plus a floor.

    The floor keeps the band open where members happen to agree. It comes from `fitted`, the answers to training
    rows, so that the calibration rows set nothing but the factor.
    """
    rank = ceil(coverage * (len(targets) + 1) - 1e-9)
    if rank > len(targets):
        raise InputError(
            f"a band with ensemble.coverage = {coverage:g} needs {ceil(coverage / (1 - coverage) - 1e-9)} validation "
            f"rows, and there are {len(targets)}. Give more rows, or lower the coverage"
        )
    scale = units.scale / length
    least = scale * (1 + float(np.mean(fitted["p90"] - fitted["p10"])))
    misses = np.abs(targets - units.offset - scale * answers["median"]) / (
        least + scale * (answers["p90"] - answers["p10"])
    )
    return Band(scale=scale, offset=units.offset, floor=least, factor=float(np.sort(misses)[rank - 1]))
