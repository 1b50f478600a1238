"""What training needs from a task."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bitquorum.spec.answers import Answers
from bitquorum.spec.ensemble import Ensemble
from bitquorum.spec.report import Accuracy, Error
from bitquorum.spec.resolved import ResolvedDesign
from bitquorum.spec.schema import Schema
from bitquorum.spec.settings import Design
from bitquorum.spec.task import AnyTask
from bitquorum.spec.voter import Voter
from bitquorum.train.objective import Objective, Units
from bitquorum.train.split import Split

MOST_VALIDATION_ROWS = 5000

Facts = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Calibrated:
    """An ensemble whose calibrated constants are set, with the way to read its answers."""

    ensemble: Ensemble
    task: AnyTask
    notes: tuple[str, ...] = ()
    """These say where a setting could not be honoured."""


@dataclass(frozen=True)
class Qualities:
    """The accuracy or the RMSE of the bit-exact ensemble, of each member, and of the weights in exact arithmetic."""

    ensemble: float
    members: tuple[float, ...]
    ideal: float


class TaskTrainer(Protocol):
    """The parts of training that differ between classification and regression."""

    report_part: str
    """The part of the report that `summary` fills."""

    def defaults(self, design: Design, schema: Schema, rows: int) -> dict[str, Any]:
        """Return values for the settings that depend on the task, or refuse a design that does not suit it."""

    def objective(self, design: ResolvedDesign, schema: Schema, targets: NDArray[Any]) -> Objective:
        """Return the loss against the rows' own targets."""

    def imitation(self, design: ResolvedDesign, outputs: NDArray[np.float64], targets: NDArray[Any]) -> Objective:
        """Return the loss against other networks' logits or values, of shape (members, rows, outputs)."""

    def judge(self, outputs: NDArray[np.float64], targets: NDArray[Any]) -> float:
        """Return the quality of other networks taken together, from outputs of shape (networks, rows, outputs)."""

    def guessing(self, targets: NDArray[Any]) -> float:
        """Return a quality that any network which suits these targets will beat."""

    def voter(self, design: ResolvedDesign) -> Voter:
        """Return the voter as it is before calibration."""

    def calibrate(
        self, design: ResolvedDesign, schema: Schema, ensemble: Ensemble, units: Units, rows: Split
    ) -> Calibrated:
        """Set the constants that come from the bit-exact model's answers to the validation rows."""

    def facts(self, task: AnyTask, answers: Answers, targets: NDArray[Any]) -> Facts:
        """Return, for each row, the task's own numbers that go into the report. One of them is "loss"."""

    def summary(self, task: AnyTask, qualities: Qualities, facts: Facts, targets: NDArray[Any]) -> Accuracy | Error:
        """Return the task's part of the report, from the `facts` of all the rows."""
