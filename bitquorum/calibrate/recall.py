"""Calibrating the threshold at which one class wins, so that the core catches a given share of its rows.

The threshold is a head start in the class's scores, which costs no logic: its counters simply start there.
"""

from bisect import bisect_left
from collections.abc import Callable
from math import ceil

import numpy as np
from numpy.typing import NDArray

from bitquorum.calibrate.rank import conformal_rank
from bitquorum.circuit.answers import ClassAnswers
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.data.labelled import Labelled
from bitquorum.errors import InputError
from bitquorum.model.ensemble import Model

_ENOUGH_GROUPS = 20
"""With fewer groups of the class among the validation rows, they could all happen to be easy ones."""


def false_alarm_rate(scores: NDArray[np.float64], targets: NDArray[np.int64], number: int, share: float) -> float:
    """Return the share of the other rows that raise an alarm, when `share` of class `number` is caught.

    `scores` has the shape (rows, classes).
    """
    leads, is_case = scores[:, number] - np.delete(scores, number, axis=1).max(axis=1), targets == number
    threshold = np.sort(leads[is_case])[-ceil(share * is_case.sum())]
    return float(np.mean(leads[~is_case] >= threshold))


def calibrate_recall(
    ensemble: Ensemble,
    rows: Labelled,
    number: int,
    label: str,
    share: float,
    cross_validated_rate: Callable[[], float] | None,
) -> tuple[tuple[int, ...], list[str]]:
    """Return the head starts with which class `number` is caught in `share` of new rows like these, and any notes.

    Of the thresholds that catch enough, this takes the one with the fewest false alarms, and of those the one that is
    nearest to having no head start. If the class comes in a few groups, such as recordings, the threshold must also
    raise false alarms at the rate that cross-validation over all the groups finds necessary.
    """
    is_case = rows.targets == number
    cases, groups, notes = int(is_case.sum()), len(np.unique(rows.groups[is_case])), []
    if not cases:
        raise InputError(f'ensemble.recall needs validation rows of "{label}". Give more, or raise train.validation')
    wanted, least_false_alarms = conformal_rank(share, cases), 0
    if groups < min(cases, _ENOUGH_GROUPS):
        least_false_alarms = round(cross_validated_rate() * (len(rows) - cases)) if cross_validated_rate else 0
        notes.append(
            f'ensemble.recall: the validation rows hold only {groups} groups of "{label}", so the threshold is rough'
            + (". It was checked by cross-validation over all the groups" if cross_validated_rate else "")
        )
    elif wanted > cases:
        notes.append(
            f'ensemble.recall: {cases} validation rows of "{label}" support only {cases / (cases + 1):.2g}, which is '
            "what the threshold is set for. Raise train.validation"
        )
    model = Model(ensemble)
    answers, is_favoured = model.answer(rows.words), np.arange(ensemble.outputs) == number

    def alarms(head_start: int) -> NDArray[np.bool_]:
        shifted = model.voter.decide(answers.score + head_start * is_favoured, answers.ticks)
        return np.asarray(ClassAnswers.of(shifted).class_ == number)

    # A larger head start never loses an alarm, so both searches can bisect.
    choices = range(-ensemble.scores.top - 1, ensemble.scores.top + 2)

    def is_enough(head_start: int) -> bool:
        raised = alarms(head_start)
        return bool(raised[is_case].sum() >= min(wanted, cases) and raised[~is_case].sum() >= least_false_alarms)

    least = choices[bisect_left(choices, True, key=is_enough)]
    false_alarms = alarms(least)[~is_case].sum()
    above = range(least, max(least, 0) + 1)
    chosen = above[bisect_left(above, false_alarms + 1, key=lambda each: alarms(each)[~is_case].sum()) - 1]
    # Scores are unsigned, so a handicap for the class is a head start for all the others.
    starts = np.where(is_favoured, max(chosen, 0), max(-chosen, 0))
    return tuple(starts.tolist()), notes
