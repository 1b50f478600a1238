"""Scoring a trained ensemble with the bit-exact model. Every figure in a report comes from here."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum import progress
from bitquorum.data import Rows
from bitquorum.model.ensemble import Model
from bitquorum.spec.answers import ClassAnswers
from bitquorum.spec.clocks import Clocks
from bitquorum.spec.record import Record
from bitquorum.spec.report import EarlyStopping, Latency, Validation
from bitquorum.spec.trained import Trained
from bitquorum.train.task import Qualities
from bitquorum.train.tasks import TASKS


class Evaluation:
    """Runs the model on some rows, once, and keeps only sums, so that its memory does not grow with the rows."""

    def __init__(self, trained: Trained, rows: Rows, title: str) -> None:
        self._trained, self._rows = trained, len(rows)
        self._model = Model(trained.ensemble)
        self._full_length = Model(trained.ensemble.replaced(early_stop=None))
        sums: dict[str, Any] = {}
        start = 0
        with progress.task(title, len(rows)) as advance:
            for codes in self._model.split(rows.codes):
                facts = self._facts(codes, rows.targets[start : start + len(codes)])
                sums = {name: sums.get(name, 0.0) + values.sum(axis=0) for name, values in facts.items()}
                start += len(codes)
                advance(len(codes))
        self._means = {name: total / len(rows) for name, total in sums.items()}

    def _facts(self, codes: NDArray[np.uint16], targets: NDArray[Any]) -> dict[str, NDArray[Any]]:
        task, answers = self._trained.task, self._model.answer(codes)
        changed = np.zeros(len(codes), np.bool_)
        if self._trained.ensemble.early_stop:
            changed = ClassAnswers.of(answers).class_ != ClassAnswers.of(self._full_length.answer(codes)).class_
        return TASKS[task.kind].facts(task, answers, targets) | {
            "outcome": task.outcomes(answers, targets),
            "members": task.member_outcomes(answers, targets),
            "ideal": task.outcomes(self._model.answer_exactly(codes), targets),
            "ticks": answers.ticks.sum(axis=1),
            "changed": changed,
        }

    def validation(self) -> Validation:
        """Return the figures by which designs are compared."""
        task = self._trained.task
        score = task.sign * task.quality(self._means["outcome"])
        return Validation(rows=self._rows, score=score, loss=task.quality(self._means["loss"]))

    def latency(self) -> Latency:
        """Return the clocks that these rows take."""
        clocks, ticks = Clocks.of(self._trained.ensemble), float(self._means["ticks"])
        return Latency(
            mean_clocks=ticks + clocks.latency(0),
            max_clocks=clocks.max_latency,
            mean_interval_clocks=ticks + clocks.interval(0),
            mean_ticks=ticks,
        )

    def report_parts(self) -> dict[str, Record]:
        """Return, by name, the parts of the report that held-out rows give."""
        trained, means = self._trained, self._means
        quality, trainer = trained.task.quality, TASKS[trained.task.kind]
        qualities = Qualities(quality(means["outcome"]), tuple(map(quality, means["members"])), quality(means["ideal"]))
        parts: dict[str, Record] = {"latency": self.latency(), trainer.report_part: trainer.summary(qualities, means)}
        if setting := trained.design.stream.early_stop:
            stop = trained.ensemble.early_stop
            lead = stop.lead if stop else None
            parts["early_stop"] = EarlyStopping(setting=setting, changed=means["changed"], lead=lead)
        return parts


def held_out(trained: Trained, rows: Rows) -> dict[str, Record]:
    """Return the parts of the report that these held-out rows give. With no rows, there are none."""
    return Evaluation(trained, rows, "Scoring held-out rows").report_parts() if len(rows) else {}
