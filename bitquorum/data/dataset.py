"""From a table to encoded training and held-out rows, with an account of what was done."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.builtin import builtin_table
from bitquorum.data.categories import ABSENT, UNSEEN, Categories, read_categories
from bitquorum.data.cells import read_numbers
from bitquorum.data.columns import Column, encode_columns, read_columns
from bitquorum.data.digest import digest
from bitquorum.data.fitting import Fit, fit_column, most_telling
from bitquorum.data.matching import match_columns, read_inputs
from bitquorum.data.reader import read_file, read_table
from bitquorum.data.rows import Rows
from bitquorum.data.table import Table, counted, listing
from bitquorum.data.target import Target, check_target, decide_task, read_target, split
from bitquorum.errors import InputError
from bitquorum.spec import limits
from bitquorum.spec.data import USUAL_HEADROOM, DataSettings, Reading
from bitquorum.spec.schema import Schema, Task

LEAST_ROWS = 8
_BITS = {"classify": 6, "regress": 8}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Everything that training needs from the user's table."""

    schema: Schema
    train: Rows
    test: Rows
    reading: Reading
    numbers: tuple[pd.DataFrame, pd.DataFrame] | None = None
    """With `plain`: every number column of the training and the held-out rows, used or not, with gaps filled."""


@dataclass(frozen=True, eq=False)
class _File:
    """The columns of one file, once they have a meaning."""

    columns: dict[str, Column]
    target: Target

    def encode(self, rows: NDArray[np.intp], schema: Schema) -> Rows:
        return replace(encode_columns(self.columns, rows, schema), targets=self.target.values(rows, schema.labels))

    def numbers(self, rows: NDArray[np.intp]) -> pd.DataFrame:
        return pd.DataFrame(
            {name: each[rows] for name, each in self.columns.items() if not isinstance(each, Categories)}
        )

    def missing(self, name: str) -> int:
        column = self.columns[name]
        absent = column.index == ABSENT if isinstance(column, Categories) else np.isnan(column)
        return int(absent[self.target.rows].sum())


def load_dataset(settings: DataSettings, seed: int, *, plain: bool = False) -> Dataset:
    """Read, split and encode the table that the settings name."""
    if settings.builtin and settings.path is None:
        return make_dataset(builtin_table(settings.builtin), settings, seed, plain=plain)
    if settings.builtin or settings.path is None:
        raise InputError("Set either data.path or data.builtin.")
    return make_dataset(read_table(Path(settings.path), settings), settings, seed, plain=plain)


def make_dataset(
    table: Table, settings: DataSettings, seed: int, *, hold_out: bool = True, plain: bool = False
) -> Dataset:
    """Split and encode a table. `plain` keeps row-number and free-text columns, and accepts very few rows."""
    index = _target_index(table, settings)
    name = table.columns[index]
    notes = list(table.notes)
    task = settings.task
    if task is None:
        task, reason = decide_task(table, index, settings.missing)
        notes.append(f'The task is to {task}, because "{name}" {reason} (data.task).')
    target = read_target(table, index, task, settings.missing)
    if len(target.rows) < (least := 2 if plain else LEAST_ROWS):
        raise InputError(f"{table.name} has only {counted(len(target.rows), 'row')}; training needs {least} or more.")
    check_target(table, index, target, plain)
    columns, left_out = read_columns(table, index, settings, plain)
    source = _File(columns, target)

    test_path = settings.test if hold_out else None
    train, held = split(target, seed) if hold_out and test_path is None else (target.rows, target.rows[:0])
    fits, unused = _fit(source, train, task, settings, seed)
    left_out |= unused
    _check_inputs(table, fits, left_out)
    schema = Schema(
        task=task,
        bits=settings.bits or _BITS[task],
        inputs=tuple(entry for fit in fits.values() for entry in fit.inputs),
        columns=table.columns,
        target=name,
        labels=target.column.names if isinstance(target.column, Categories) else (),
        named=table.named,
        missing=settings.missing,
    )

    sources = [source]
    if test_path is not None:
        sources.append(_read_test(Path(test_path), settings, schema, columns))
        held = sources[-1].target.rows
    test = sources[-1].encode(held, schema)
    notes += [note for each in sources for note in each.target.notes]
    notes += [fit.note for fit in fits.values() if fit.note]
    notes += _unseen_labels(sources[-1].target, held, schema)
    missing = {column: sum(each.missing(column) for each in sources) for column in fits}
    parts = [[(each.columns[c], each.target.rows) for each in sources if c in each.columns] for c in columns]
    reading = Reading(
        rows=len(train) + len(held),
        held_out_rows=len(held),
        task=task,
        target=name,
        used=tuple(fits),
        left_out={column: left_out[column] for column in table.columns if column in left_out},
        filled={
            c: f"{counted(count, 'missing cell')} given {fits[c].filling}" for c, count in missing.items() if count
        },
        notes=tuple(notes),
        digest=digest([*parts, [(each.target.column, each.target.rows) for each in sources]]),
    )
    numbers = None
    if plain:
        known = source.numbers(train)
        later = sources[-1].numbers(held).reindex(columns=known.columns)
        medians = known.loc[:, known.isna().any() | later.isna().any()].median().fillna(0)
        numbers = known.fillna(medians), later.fillna(medians)
    return Dataset(schema, source.encode(train, schema), test, reading, numbers)


def _target_index(table: Table, settings: DataSettings) -> int:
    if len(table.columns) < 2:
        raise InputError(
            f"{table.name} has only one column, and training needs a target and an input. "
            "If it should have more, set data.delimiter."
        )
    if settings.target is not None:
        return table.find(settings.target, "data.target")
    ignored = {
        index for name in settings.ignore for index in table.positions(name) or [table.find(name, "data.ignore")]
    }
    return max(set(range(len(table.columns))) - ignored, default=0)


def _fit(
    source: _File, train: NDArray[np.intp], task: Task, settings: DataSettings, seed: int
) -> tuple[dict[str, Fit], dict[str, str]]:
    """The columns that become inputs, and the reason for leaving out each of the others."""
    headroom = USUAL_HEADROOM[task] if settings.headroom is None else settings.headroom
    results = {name: fit_column(name, column, train, headroom) for name, column in source.columns.items()}
    fits = {name: fit for name, fit in results.items() if isinstance(fit, Fit)}
    unused = {name: reason for name, reason in results.items() if isinstance(reason, str)}
    if settings.features is not None and settings.features < len(fits):
        target = source.target.column
        outcomes = target.index[train] if isinstance(target, Categories) else target[train].astype(np.float64)
        kept = most_telling({name: source.columns[name] for name in fits}, outcomes, train, settings.features, seed)
        unused |= {name: f"not among the {len(kept)} most telling (data.features)" for name in fits if name not in kept}
        fits = {name: fit for name, fit in fits.items() if name in kept}
    return fits, unused


def _check_inputs(table: Table, fits: dict[str, Fit], left_out: dict[str, str]) -> None:
    if not fits:
        reasons = "; ".join(f'"{name}": {reason}' for name, reason in list(left_out.items())[:6])
        raise InputError(f"{table.name} has no column to learn from. Left out: {reasons}.")
    if (count := sum(len(fit.inputs) for fit in fits.values())) > limits.INPUTS:
        raise InputError(
            f"{table.name} gives {count:,} inputs, and the limit is {limits.INPUTS:,}. "
            "Set data.features to keep the most telling columns, or name some in data.ignore."
        )


def _read_test(path: Path, settings: DataSettings, schema: Schema, trained: dict[str, Column]) -> _File:
    table = read_file(path, settings, schema, keep_empty=False)
    positions = match_columns(table, schema)
    if schema.target not in positions:
        raise InputError(f'{table.name} (data.test) needs the target column "{schema.target}", once.')
    columns = read_inputs(table, positions, schema)
    # The digest covers unused columns too, so that it does not depend on `features`.
    for name in trained.keys() & positions.keys() - columns.keys():
        if isinstance(trained[name], Categories):
            columns[name] = read_categories(table.cells[positions[name]], schema.missing)
        else:
            columns[name] = read_numbers(table, positions[name], schema.missing).values
    return _File(columns, read_target(table, positions[schema.target], schema.task, schema.missing))


def _unseen_labels(target: Target, held: NDArray[np.intp], schema: Schema) -> list[str]:
    if not isinstance(target.column, Categories):
        return []
    unseen = held[target.values(held, schema.labels) == UNSEEN]
    if not len(unseen):
        return []
    labels = listing(target.column.seen(unseen))
    return [f"Training never saw the labels of {counted(len(unseen), 'held-out row')} ({labels}). They count as wrong."]
