"""A table's cells become typed columns: the inputs, the identifiers and the targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from bitquorum.circuit.schema import NOVELTY_LABELS, Schema
from bitquorum.data.categories import with_categories
from bitquorum.data.columns.kept import check_labels, kept_columns, kept_targets
from bitquorum.data.columns.marks import leave_out_marks
from bitquorum.data.columns.roles import Columns, Needs, columns_in_use, find_targets, read_columns
from bitquorum.data.columns.target import checked_labels, decide_task, rows_with_target
from bitquorum.data.matching import read_column
from bitquorum.data.numbers import Numbers
from bitquorum.data.table import Marks, Table
from bitquorum.errors import InputError
from bitquorum.settings.data import DataSettings, Task

_LEAST_ROWS = 8


@dataclass(frozen=True, eq=False)
class Examples:
    """The rows to learn from, with their usable columns and the targets in one frame."""

    frame: pd.DataFrame
    columns: Columns
    targets: list[str]
    task: Task
    labels: tuple[str, ...]

    @property
    def classes(self) -> pd.Series | None:
        """The target column, if it holds classes."""
        return self.frame[self.targets[0]] if self.task == "classify" else None


def _frame(table: Table, columns: Columns, targets: dict[str, int], task: Task, missing: Marks) -> pd.DataFrame:
    read = {name: read_column(table, index, task == "classify", missing) for name, index in targets.items()}
    return pd.DataFrame({**columns.usable, **read}, table.cells[0].index, copy=False)


def _task(table: Table, targets: dict[str, int], settings: DataSettings, notes: list[str]) -> Task:
    if not targets:
        return "novelty"
    if len(targets) > 1:
        if settings.task == "classify":
            raise InputError("A classifier has one target. Name only one, or train a build for each.")
        for index in targets.values():
            Numbers(table, index, settings.missing).checked("Several targets must all be numbers.")
        return "regress"
    if settings.task:
        return settings.task
    ((name, index),) = targets.items()
    task, reason = decide_task(Numbers(table, index, settings.missing))
    notes.append(f'The task is to {task}, because "{name}" {reason} (data.task).')
    return task


def _with_target(table: Table, frame: pd.DataFrame, targets: list[str], needs: Needs, notes: list[str]) -> pd.DataFrame:
    least = 2 if needs.plain else _LEAST_ROWS
    if not targets and len(frame) < least:
        raise InputError(f"{table.name} has only {len(frame)} rows, and needs {least} or more.")
    if not needs.unsupervised:
        return rows_with_target(table, frame, targets, least, notes)
    labelled = len(rows_with_target(table, frame, targets, least, []))
    if labelled < len(frame):
        notes.append(f"{labelled:,} of {len(frame):,} rows have a label. The others are learned, but name no neuron.")
    return frame


def _detects_novelty(settings: DataSettings, needs: Needs) -> bool:
    """Tell whether the rows have no target and none is needed, or refuse settings that contradict that."""
    if settings.task != "novelty" and not (settings.target is False and needs.unsupervised):
        return False
    if settings.target or settings.task == "regress" or not needs.unsupervised:
        raise InputError(
            "A novelty detector has no data.target or other data.task, and needs neurons that learn without labels."
        )
    if settings.features:
        raise InputError("data.features ranks columns by their target. With none, leave columns out with data.ignore.")
    return True


def read_examples(
    table: Table, settings: DataSettings, needs: Needs, more_labels: Sequence[str], notes: list[str]
) -> Examples:
    """Decide the task, and read each column as what it holds. `more_labels` are classes even if they have no row."""
    columns_in_use(table, settings)
    found = [] if _detects_novelty(settings, needs) else find_targets(table, settings)
    targets = {table.columns[index]: index for index in found}
    task, names = _task(table, targets, settings, notes), list(targets)
    columns = read_columns(table, list(targets.values()), settings, needs.plain)
    frame = _with_target(table, _frame(table, columns, targets, task, settings.missing), names, needs, notes)
    if more_labels:
        frame[names[0]] = with_categories(frame[names[0]], more_labels)
    labels = [checked_labels(table, frame[name], task, needs.plain) for name in names]
    leave_out_marks(table, columns, frame, names, needs, settings.missing)
    frame = frame[[*columns.usable, *names]]
    return Examples(frame, columns, names, task, labels[0] if labels else NOVELTY_LABELS)


def kept_examples(table: Table, settings: DataSettings, kept: Schema, needs: Needs, notes: list[str]) -> Examples:
    """Read each column as an earlier encoding did."""
    targets = kept_targets(table, kept, settings)
    columns = kept_columns(table, list(targets.values()), kept, settings, needs.plain)
    frame = _with_target(table, _frame(table, columns, targets, kept.task, kept.missing), kept.targets, needs, notes)
    if kept.task == "classify":
        check_labels(table, frame[kept.targets[0]], kept, notes)
    return Examples(frame, columns, kept.targets, kept.task, kept.labels)
