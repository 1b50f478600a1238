"""A classifier's voter, and the calibration of its weights, threshold, early stop and flag."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.calibrate.early_stop import calibrate_early_stop
from bitquorum.calibrate.rank import conformal_rank
from bitquorum.calibrate.recall import calibrate_recall
from bitquorum.circuit.answers import ClassAnswers
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.schema import Schema
from bitquorum.circuit.scores import ScoreFormat
from bitquorum.circuit.signal.windows import Windows
from bitquorum.circuit.vote.classes import RANGE_FRACTION_BITS, ParallelVote, SerialVote, Vote
from bitquorum.circuit.words import Words
from bitquorum.data.labelled import Labelled
from bitquorum.errors import InputError
from bitquorum.model.ensemble import Model
from bitquorum.model.vote.classes import VoteModel
from bitquorum.settings.resolved import ResolvedDesign

_TOP_WEIGHT = 15
_WORTH_PARALLEL = 2
_USUAL_AGREEMENT = 0.7


def class_number(label: str, labels: Sequence[str], setting: str) -> int:
    """Return the number of a label. As in a table, case counts only where it tells two labels apart, and 2.0 is 2."""
    if label in labels:
        return labels.index(label)
    plain = [each.casefold().removesuffix(".0") for each in labels]
    wanted = label.strip().casefold().removesuffix(".0")
    if plain.count(wanted) != 1:
        known = ", ".join(f'"{each}"' for each in labels)
        raise InputError(f'{setting} names "{label}", which is not a class. The classes are {known}')
    return plain.index(wanted)


def uncalibrated(design: ResolvedDesign, scores: ScoreFormat) -> SerialVote | ParallelVote:
    """Return the voter that a design asks for, with all members weighing alike."""
    settings, span = design.ensemble, design.ensemble.review_range
    agreement = _USUAL_AGREEMENT if settings.review_below is None else settings.review_below
    serial = SerialVote(
        sends_scores=design.sends_scores,
        majority=settings.combine == "vote",
        weights=(1,) * settings.members,
        review_votes=ceil(agreement * settings.members * settings.passes - 1e-9),
        top_weight=_TOP_WEIGHT if design.network.reloadable and settings.combine == "weighted" else None,
        novel_below=0 if design.is_unsupervised else None,
        review_range=None if span is None else round(span * 2**RANGE_FRACTION_BITS),
    )
    parallel = ParallelVote(**serial.model_dump(exclude={"kind"}))
    # The parallel vote is larger, so it is taken only where the serial one would hold the rows up for long.
    is_held_up = serial.period(scores) >= _WORTH_PARALLEL * (scores.length + 1)
    is_possible = parallel.accepts(scores, stops_early=design.stream.early_stop > 0) and not design.is_unsupervised
    return parallel if scores.length == 1 or (is_held_up and is_possible) else serial


def voting_weights(choices: NDArray[np.int64], targets: NDArray[Any], classes: int) -> tuple[int, ...]:
    """Weigh each member by its log odds of being correct, which is best for independent voters.

    `choices` has the shape (rows, passes, members).
    """
    correct = (choices == targets[:, None, None]).mean(axis=1).sum(axis=0)
    odds = np.log((classes - 1) * (correct + 1) / (len(targets) - correct + 1)).clip(1e-3)
    return tuple(int(weight) for weight in np.round(_TOP_WEIGHT * odds / odds.max()).clip(1))


def _bound_for(values: NDArray[np.int64], share: float) -> int:
    """Find the bound that at most `share` of new values like these fall short of, or with too few, the least."""
    return int(np.sort(values)[-min(len(values), conformal_rank(1 - share, len(values)))])


def with_review(ensemble: Ensemble, words: Words | Windows, share: float, may_lower_votes: bool) -> Ensemble:
    """Set the lead that `share` of new rows like these will fall short of.

    With `may_lower_votes`, rows on which the members disagree count towards that share, and if they alone exceed it,
    the voter asks for fewer votes. Otherwise they are flagged besides.
    """
    voter, answers = Vote.of(ensemble.voter), ClassAnswers.of(Model(ensemble).answer(words))
    leads, votes = VoteModel(voter).leads(answers.score, answers.class_), voter.review_votes
    lead, least = _bound_for(leads, share), leads.min() - 1
    while may_lower_votes and (lead := _bound_for(np.where(answers.votes < votes, least, leads), share)) == least:
        votes -= 1
    return ensemble.replaced(voter=voter.replaced(review_votes=votes, review_lead=max(1, lead)))


def novelty_bound(ensemble: Ensemble, words: Words | Windows, share: float) -> int:
    """Find the winner's sum that `share` of new rows like these will fall short of."""
    answers = ClassAnswers.of(Model(ensemble).answer(words))
    totals = VoteModel(Vote.of(ensemble.voter)).totals(answers.score)
    return _bound_for(totals[np.arange(len(words)), answers.class_], share)


def calibrated(
    design: ResolvedDesign,
    schema: Schema,
    ensemble: Ensemble,
    rows: Labelled,
    false_alarm_rate: Callable[[int, float], float] | None = None,
) -> tuple[Ensemble, list[str]]:
    """Set the constants that come from the validation `rows`, each after those that it depends on, with any notes.

    `false_alarm_rate` cross-validates the cost of catching a share of one class. It is called only if need be.
    """
    words, notes = rows.words, list[str]()
    if design.ensemble.combine == "weighted":
        choices = ClassAnswers.of(Model(ensemble).answer(words)).choice
        weights = voting_weights(choices[rows.targets >= 0], rows.targets[rows.targets >= 0], ensemble.outputs)
        ensemble = ensemble.replaced(voter=ensemble.voter.replaced(weights=weights))
    for label, share in (design.ensemble.recall or {}).items():
        number = class_number(label, schema.labels, "ensemble.recall")
        rate = partial(false_alarm_rate, number, share) if false_alarm_rate else None
        head_starts, notes = calibrate_recall(ensemble, rows, number, label, share, rate)
        ensemble = ensemble.replaced(head_starts=head_starts)
    if design.stream.early_stop:
        assert not isinstance(words, Windows), "a window is always counted whole"
        stop, more_notes = calibrate_early_stop(ensemble, words, design.stream.early_stop)
        notes += more_notes
        ensemble = ensemble.replaced(early_stop=stop)
    if design.ensemble.review_share and Vote.of(ensemble.voter).novel_below is not None:
        bound = novelty_bound(ensemble, words, design.ensemble.review_share)
        ensemble = ensemble.replaced(voter=ensemble.voter.replaced(novel_below=bound))
    elif design.ensemble.review_share:
        # New weights cannot change the votes that a reloadable circuit asks for.
        may_lower = design.ensemble.review_below is None and not design.network.reloadable
        ensemble = with_review(ensemble, words, design.ensemble.review_share, may_lower)
    return ensemble, notes
