"""Scoring a trained ensemble with the bit-exact model. Every figure in a report comes from here."""

import numpy as np

from bitquorum import progress
from bitquorum.circuit.answers import Answers, ClassAnswers, NoveltyAnswers
from bitquorum.circuit.clocks import Clocks
from bitquorum.circuit.trained import Trained
from bitquorum.data.encoding import Rows
from bitquorum.data.labelled import Labelled
from bitquorum.data.signals.examples import LabelledWindows
from bitquorum.model.ensemble import Model
from bitquorum.record import Record
from bitquorum.scoring.results import Accuracy, EarlyStopping, Error, Latency, Novelty, Validation
from bitquorum.train.importance import importance
from bitquorum.train.tasks.task import Facts
from bitquorum.train.tasks.trainers import TASKS


class Evaluation:
    """Runs the model on some rows, once. It keeps a few numbers for each row, and not the scores."""

    def __init__(self, trained: Trained, rows: Labelled, title: str) -> None:
        rows = rows.recoded(trained.encoding) if isinstance(rows, Rows) else rows
        self._trained, self._rows = trained, rows
        self._model = Model(trained.ensemble)
        self._full_length = Model(trained.ensemble.replaced(early_stop=None))
        batches, start = [], 0
        with progress.task(title, len(rows)) as advance:
            for answers in self._model.batches(rows.words):
                batches.append(self._facts_of(answers, rows.take(slice(start, start + len(answers)))))
                start += len(answers)
                advance(len(answers))
        self._facts = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    def _facts_of(self, answers: Answers, rows: Labelled) -> Facts:
        task, changed = self._trained.task, np.zeros(len(rows), np.bool_)
        if self._trained.ensemble.early_stop:
            changed = ClassAnswers.of(answers).class_ != ClassAnswers.of(self._full_length.answer(rows.words)).class_
        # Nothing in a core for signals is random, so it is exact as it is.
        exact = self._model.answer_exactly(rows.words) if isinstance(rows, Rows) else answers
        return TASKS[self._trained.encoding.task].facts(task, answers, exact, rows) | {
            "ticks": answers.ticks.sum(axis=1),
            "changed": changed,
            **({"novel": answers.novel | rows.far} if isinstance(answers, NoveltyAnswers) else {}),
        }

    def validation(self) -> Validation | None:
        """Return the figures by which designs are compared. Rows with no label are left out, and may be all of them."""
        task, known = self._trained.task, np.ones(len(self._rows), np.bool_)
        if self._trained.encoding.task == "classify":
            known = self._rows.targets >= 0
        if not known.any():
            return None
        score, loss = (task.quality(float(self._facts[fact][known].mean())) for fact in ("outcome", "loss"))
        return Validation(rows=known.sum(), score=task.sign * score, loss=loss)

    def summary(self) -> Accuracy | Error:
        """Return all of the task's figures."""
        rows, window = self._rows, self._trained.design.signal.window or 1
        facts = self._facts | {"evidence": rows.evidence(window) if isinstance(rows, LabelledWindows) else rows.groups}
        return TASKS[self._trained.encoding.task].summary(self._trained.task, facts, self._rows.targets)

    def latency(self) -> Latency:
        """Return the clocks that these rows take."""
        clocks, ticks = Clocks.of(self._trained.ensemble), float(self._facts["ticks"].mean())
        return Latency(
            mean_clocks=ticks + clocks.latency(0),
            max_clocks=clocks.max_latency,
            mean_interval_clocks=ticks + clocks.interval(0),
            mean_ticks=ticks,
        )

    def report_parts(self) -> dict[str, Record]:
        """Return, by name, the parts of the report that held-out rows give."""
        trained = self._trained
        parts: dict[str, Record] = {"latency": self.latency()}
        if name := TASKS[trained.encoding.task].report_part:
            parts[name] = self.summary()
        if "novel" in self._facts:
            share = trained.design.ensemble.review_share or 0
            parts["novelty"] = Novelty(setting=share, flagged=self._facts["novel"].mean())
        if setting := trained.design.stream.early_stop:
            stop = trained.ensemble.early_stop
            lead = stop.lead if stop else None
            parts["early_stop"] = EarlyStopping(setting=setting, changed=self._facts["changed"].mean(), lead=lead)
        return parts


def held_out(trained: Trained, rows: Labelled) -> dict[str, object]:
    """Return the parts of the report that these held-out rows give. With no rows, there are none."""
    if not len(rows):
        return {}
    parts = Evaluation(trained, rows, "Scoring held-out rows").report_parts()
    has_targets = TASKS[trained.encoding.task].report_part is not None
    return {**parts, "importance": importance(trained, rows) if has_targets else None}
