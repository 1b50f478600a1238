"""From the members' scores to a verdict."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.spec.ensemble import RANGE_FRACTION_BITS, Order, Vote
from bitquorum.spec.readout import winning_scores
from bitquorum.spec.words import Answers


def winners(voter: Vote, scores: NDArray[np.int64] | NDArray[np.float64]) -> NDArray[np.int64]:
    """The winning class of each row, from scores of shape (rows, passes, members, classes)."""
    totals = np.einsum("rpmc,m->rc", scores, np.array(voter.weights))
    if voter.majority:
        votes = (scores.argmax(axis=3)[..., None] == np.arange(scores.shape[3])).sum(axis=(1, 2))
        totals = np.where(votes == votes.max(axis=1, keepdims=True), totals, totals.min(initial=0) - 1)
    classes: NDArray[np.int64] = totals.argmax(axis=1)
    return classes


def vote(voter: Vote, scores: NDArray[np.int64], ticks: NDArray[np.int64]) -> Answers:
    """Classify, from scores of shape (rows, passes, members, classes) and ticks of shape (rows, passes)."""
    choices, classes = scores.argmax(axis=3), winners(voter, scores)
    votes = (choices == classes[:, None, None]).sum(axis=(1, 2))
    review = votes < voter.review_votes
    if voter.review_range is not None:
        span = np.ptp(winning_scores(scores, classes), axis=(1, 2))
        review |= span > voter.review_range * ticks[:, -1] >> RANGE_FRACTION_BITS
    verdict = {"class": classes, "votes": votes, "review": review.astype(np.int64)}
    return verdict | {"choice": choices, "ticks": ticks, "score": scores}


def order(scores: NDArray[np.int64], ticks: NDArray[np.int64]) -> Answers:
    """Take the order statistics of scores of shape (rows, passes, members)."""
    ordered = np.sort(scores.reshape(len(scores), scores.shape[1] * scores.shape[2]), axis=1)
    statistics = {name: ordered[:, rank] for name, rank in Order.ranks(ordered.shape[1]).items()}
    return statistics | {"ticks": ticks, "score": scores}
