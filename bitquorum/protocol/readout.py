"""From the core's answers to predictions in the user's terms. It is the same for the model, the RTL and a board."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.protocol.words import Answers
from bitquorum.spec.trained import Trained


def winning_rates(answers: Answers) -> NDArray[np.float64]:
    """Each vote's score per tick for the winning class: shape (rows, votes)."""
    scores = np.take_along_axis(answers["score"], answers["class"][:, None, None, None], axis=3)[..., 0]
    rates: NDArray[np.float64] = scores / answers["ticks"][:, :, None]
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
