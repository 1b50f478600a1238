"""What every study returns, and how it scores answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.errors import InputError
from bitquorum.spec import readout
from bitquorum.spec.record import Record
from bitquorum.spec.trained import Trained
from bitquorum.spec.words import Answers

_MEMBER_TICKS = 200_000_000
"""The work of one run of the model on a study's rows, which takes some seconds."""


class Study(Record):
    """Its fields are the study's JSON."""

    def tables(self) -> dict[str, Sequence[Record]]:
        """By title. By default, each field that holds records."""
        return {
            name.replace("_", " ").capitalize(): value
            for name, value in self
            if isinstance(value, tuple) and value and isinstance(value[0], Record)
        }

    def findings(self) -> list[str]:
        """Sentences to print under the tables."""
        return []


def affordable_rows(trained: Trained, available: int, runs: int = 1) -> int:
    """How many held-out rows a study can put through the model `runs` times."""
    if not available:
        raise InputError("this build keeps no held-out rows, and the study needs them")
    return min(available, max(32, _MEMBER_TICKS // (runs * trained.ensemble.votes * trained.ensemble.length)))


def metric(trained: Trained) -> str:
    return "RMSE" if trained.band else "accuracy"


def losses(trained: Trained, answers: Answers, targets: NDArray[Any]) -> NDArray[np.float64]:
    """For each row, 1 if it is right and 0 if not, or its squared error."""
    values = (
        (readout.columns(trained, answers)["prediction"] - targets) ** 2
        if trained.band
        else answers["class"] == targets
    )
    return np.asarray(values, np.float64)


def quality(trained: Trained, mean_loss: float) -> float:
    """The accuracy or the RMSE, from the mean of `losses`."""
    return float(mean_loss**0.5 if trained.band else mean_loss)
