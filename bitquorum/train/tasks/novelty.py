"""Novelty detection as a task. Its members learn what is familiar, and a threshold on their matches tells the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.calibrate.vote import novelty_bound
from bitquorum.circuit.answers import Answers
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.schema import NOVELTY_LABELS, Schema
from bitquorum.circuit.task import AnyTask, NoveltyDetection, Units
from bitquorum.data.labelled import Labelled
from bitquorum.errors import InputError
from bitquorum.settings.design import Design
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train.objective import Objective
from bitquorum.train.split import Split
from bitquorum.train.tasks.classification import ClassificationTrainer, class_facts
from bitquorum.train.tasks.task import Calibrated, Facts, Uncalibrated

_FAMILIAR = NOVELTY_LABELS.index("familiar")


def with_novelty_bound(
    design: ResolvedDesign, schema: Schema, ensemble: Ensemble, units: Sequence[Units], rows: Labelled
) -> Calibrated:
    """Set the score below which the design's share of rows like these is novel."""
    bound = novelty_bound(ensemble, rows.words, design.ensemble.review_share or 0)
    # No neuron stands for "novel", so its score is its head start. It then wins just when the flag is set.
    members = len(ensemble.members)
    start = max(0, bound - 1) // members
    voter = ensemble.voter.replaced(novel_below=start * members + 1)
    task = NoveltyDetection(labels=schema.labels, logit_scale=units[0].scale)
    return Calibrated(ensemble.replaced(head_starts=(start, 0), voter=voter), task)


class NoveltyTrainer(ClassificationTrainer):
    """Wants the answer "familiar" for every row, and calibrates how poor a match is novel."""

    report_part = None
    validation_share = 0.3  # The threshold is all that such a detector calibrates.

    def defaults(self, design: Design, schema: Schema, rows: int) -> dict[str, Any]:
        if design.ensemble.combine not in (None, "average") or design.ensemble.review_share == 0:
            raise InputError(
                "a novelty detector compares its members' summed matches with a threshold. So it needs "
                'ensemble.combine = "average", and an ensemble.review_share above 0'
            )
        return super().defaults(design, schema, rows) | {"ensemble.combine": "average"}

    def objective(self, design: ResolvedDesign, schema: Schema, targets: NDArray[Any]) -> Objective:
        return super().objective(design, schema, np.full(len(targets), _FAMILIAR))

    def row_weights(self, design: ResolvedDesign, schema: Schema, rows: Labelled) -> NDArray[np.float64]:
        return rows.weights.astype(np.float64)

    def calibrate(self, design: ResolvedDesign, schema: Schema, fitted: Uncalibrated, rows: Split) -> Calibrated:
        return with_novelty_bound(design, schema, fitted.ensemble, fitted.units, rows.validation)

    def facts(self, task: AnyTask, answers: Answers, exact: Answers, rows: Labelled) -> Facts:
        return class_facts(task, answers, exact, np.full(len(rows), _FAMILIAR), rows.unfamiliar)
