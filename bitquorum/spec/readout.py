"""From the core's answers to predictions in the user's terms. It is the same for the model, the RTL and a board."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.spec.trained import Trained
from bitquorum.spec.words import Answers


def winning_scores(scores: NDArray[np.int64], classes: NDArray[np.int64]) -> NDArray[np.int64]:
    """The scores of each row's own class: shape (rows, passes, members)."""
    return np.take_along_axis(scores, classes[:, None, None, None], axis=3)[..., 0]


def winning_rates(answers: Answers) -> NDArray[np.float64]:
    """Each vote's score per tick for the winning class: shape (rows, votes)."""
    rates: NDArray[np.float64] = winning_scores(answers["score"], answers["class"]) / answers["ticks"][:, :, None]
    return rates.reshape(len(rates), rates.shape[1] * rates.shape[2])


def columns(trained: Trained, answers: Answers) -> dict[str, NDArray[Any]]:
    """The columns of `predict`, but for `out_of_range`, which the core does not know."""
    band = trained.band
    if band is None:
        return {
            "prediction": np.array(trained.table.labels, object)[answers["class"]],
            "agreement": answers["votes"] / trained.ensemble.votes,
            "spread": winning_rates(answers).std(axis=1),
            "review": answers["review"],
            "ticks": answers["ticks"].sum(axis=1),
        }
    value = {name: band.offset + band.scale * answers[name] for name in ("median", "p10", "p90", "min", "max")}
    median, reach = value.pop("median"), band.factor * (band.floor + value["p90"] - value["p10"])
    return {"prediction": median, "low": median - reach, "high": median + reach} | value


def mean_rates(answers: Answers) -> NDArray[np.float64]:
    """Each class's score per tick, averaged over the votes: shape (rows, classes)."""
    rates: NDArray[np.float64] = (answers["score"] / answers["ticks"][:, :, None, None]).mean(axis=(1, 2))
    return rates


def sureness(answers: Answers) -> NDArray[np.float64]:
    """Orders rows from least to most sure. Its values mean nothing more.

    Classes go by their votes, and then by how far the winner's mean score is ahead. Regression goes by the band.
    """
    if "class" not in answers:
        return (answers["p10"] - answers["p90"]).astype(np.float64)
    rates = mean_rates(answers)
    is_winner = np.arange(rates.shape[1]) == answers["class"][:, None]
    lead = rates[is_winner] - np.where(is_winner, -np.inf, rates).max(axis=1)
    order: NDArray[np.float64] = answers["votes"] + np.arctan(lead) / np.pi
    return order
