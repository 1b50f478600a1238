"""A table becomes encoded training and held-out rows, with an account of what was done."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd

from bitquorum.data.columns import TARGETS, decide_task, fit_inputs, read_columns, select_columns
from bitquorum.data.encoding import Rows, encode_frame, read_frame
from bitquorum.data.formats import builtin_table
from bitquorum.data.reader import read_table
from bitquorum.data.table import UNSEEN, Numbers, Table, counted, indices_in, listing, read_column
from bitquorum.errors import InputError
from bitquorum.spec import limits
from bitquorum.spec.data import USUAL_HEADROOM, DataSettings, Reading
from bitquorum.spec.schema import Schema

_LEAST_ROWS, _HELD_OUT_SHARE = 8, 0.25


@dataclass(frozen=True, eq=False)
class Dataset:
    """A data set is everything that training needs from the user's table."""

    schema: Schema
    train: Rows
    test: Rows
    reading: Reading
    numbers: tuple[pd.DataFrame, pd.DataFrame]
    """With `plain`, these hold every number column of the training and held-out rows, with gaps filled."""


def load_dataset(settings: DataSettings, seed: int, *, plain: bool = False) -> Dataset:
    """Read, split and encode the table that the settings name."""
    if (settings.builtin is None) == (settings.path is None):
        raise InputError("Set either data.path or data.builtin.")
    table = builtin_table(settings.builtin) if settings.builtin else read_table(Path(settings.path or ""), settings)
    return make_dataset(table, settings, seed, plain=plain)


def make_dataset(
    table: Table, settings: DataSettings, seed: int, *, hold_out: bool = True, plain: bool = False
) -> Dataset:
    """Split and encode a table. `plain` keeps row-number and free-text columns, and accepts very few rows."""
    index, candidates = _choose_columns(table, settings)
    name, task, notes = table.columns[index], settings.task, list(table.notes)
    if task is None:
        task, reason = decide_task(Numbers(table, index, settings.missing))
        notes.append(f'The task is to {task}, because "{name}" {reason} (data.task).')
    target, target_column = TARGETS[task], read_column(table, index, task == "classify", settings.missing)
    read = read_columns(table, candidates, settings, plain)
    columns = {column: each for column, each in read.items() if not isinstance(each, str)}
    whole = pd.DataFrame(columns | {name: target_column}, table.cells[0].index, copy=False)
    whole = _rows_with_target(table, whole, name, 2 if plain else _LEAST_ROWS, notes)
    labels = target.labels(f'{table.name}: the target column "{name}"', whole[name], plain)
    count = max(1, round(_HELD_OUT_SHARE * len(whole))) if hold_out and settings.test is None else 0
    order = np.random.default_rng(seed).permutation(len(whole))
    held = whole.index.isin(target.hold_out(whole[name].iloc[order], count))
    train, test, files = whole[~held], whole[held], [whole]

    headroom = USUAL_HEADROOM[task] if settings.headroom is None else settings.headroom
    reasons = {column: read.get(column, "in data.ignore") for column in table.columns if column != name}
    reasons |= select_columns(train, name, settings.features, seed)
    left_out = {column: reason for column, reason in reasons.items() if isinstance(reason, str)}
    if not (used := [column for column in columns if column not in left_out]):
        why = "; ".join(f'"{column}": {reason}' for column, reason in list(left_out.items())[:6])
        raise InputError(f"{table.name} has no column to learn from. Left out: {why}.")
    inputs = tuple(entry for column in used for entry in fit_inputs(column, train[column].dropna(), headroom, notes))
    if len(inputs) > limits.INPUTS:
        advice = "Set data.features to keep fewer columns, or name some in data.ignore."
        raise InputError(f"{table.name} gives {len(inputs):,} inputs, and the limit is {limits.INPUTS:,}. {advice}")
    schema = Schema(
        task=task,
        bits=settings.bits or target.bits,
        inputs=inputs,
        columns=table.columns,
        target=name,
        labels=labels,
        named=table.named,
        missing=settings.missing,
        decimal=settings.decimal or table.decimal,
    )
    if hold_out and settings.test is not None:
        files.append(test := _read_test(read_table(Path(settings.test), settings, schema), schema, train, notes))
    gaps = {column: sum(int(file[column].isna().sum()) for file in files) for column in used}
    fills = {one.column: f"the median, {one.fill:g}" for one in inputs}
    fills |= {one.column: f'the commonest category, "{one.category}"' for one in inputs if one.category and one.fill}
    reading = Reading(
        rows=len(train) + len(test),
        held_out_rows=len(test),
        task=task,
        target=name,
        used=tuple(used),
        left_out=left_out,
        filled={c: f"{counted(gaps[c], 'missing cell')} given {fills[c]}" for c in used if gaps[c]},
        notes=tuple(notes),
        digest=_digest(files),
    )
    wanted = [column for column in columns if plain and isinstance(columns[column], np.ndarray)]
    medians = train[wanted].median().fillna(0)
    known, later = (part.reindex(columns=wanted).fillna(medians).reset_index(drop=True) for part in (train, test))
    numbers = (known, later) if plain else (pd.DataFrame(), pd.DataFrame())
    return Dataset(schema, encode_frame(train, schema), encode_frame(test, schema), reading, numbers)


def _choose_columns(table: Table, settings: DataSettings) -> tuple[int, list[int]]:
    """Return the target's column, and the other columns that are not ignored."""
    if len(table.columns) < 2:
        raise InputError(f"{table.name} has only one column. If it holds inputs and a target, set data.delimiter.")
    ignored = {index for name in settings.ignore for index in table.find_all(name, "data.ignore")}
    kept = [index for index in range(len(table.columns)) if index not in ignored]
    for index in np.intersect1d(kept, np.flatnonzero(pd.Index(table.columns).duplicated())):
        table.only(table.find_all(table.columns[index], "the header"))
    named = settings.target
    target = max(kept, default=0) if named is None else table.only(table.find_all(named, "data.target"))
    if target in ignored:
        raise InputError(f'"{table.columns[target]}" is both the target and in data.ignore. Set data.target.')
    return target, [index for index in kept if index != target]


def _rows_with_target(table: Table, frame: pd.DataFrame, target: str, least: int, notes: list[str]) -> pd.DataFrame:
    """Drop the rows that have no target, with a note, and refuse the table if too few are left."""
    if len(kept := frame.dropna(subset=target)) < least:
        rows = f'{counted(len(kept), "row")} with a value in the target column "{target}"'
        raise InputError(f"{table.name} has only {rows}, and needs {least} or more. Add rows, or set data.target.")
    if len(dropped := frame.index[frame[target].isna()]):
        rows = f"{counted(len(dropped), 'row')} of {table.name}"
        notes.append(f"Dropped {rows} with a missing target (data.missing), from {table.unit} {dropped[0]}.")
    return kept


def _read_test(table: Table, schema: Schema, train: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    # The digest covers unused columns too, so that it does not depend on `features`.
    kinds = {name: train[name].dtype == "category" for name in train.columns}
    if schema.target not in (test := read_frame(table, schema, kinds, strict={*schema.sources, schema.target})):
        raise InputError(f'{table.name} (data.test) needs the target column "{schema.target}".')
    test = _rows_with_target(table, test, schema.target, 1, notes)
    if schema.labels and len(unseen := test[schema.target][indices_in(schema.labels, test[schema.target]) == UNSEEN]):
        labels = f"the labels of {counted(len(unseen), 'held-out row')} ({listing(unseen.unique())})"
        if len(unseen) == len(test):
            raise InputError(f"{table.name}: none of {labels} is in training, which has {listing(schema.labels)}.")
        notes.append(f"Training never saw {labels}. They count as wrong.")
    return test


def _digest(files: list[pd.DataFrame]) -> str:
    """Hash the values column by column, so that neither the form of the files nor the split between them counts."""
    total = sha256()
    for parts in ([file[column] for file in files if column in file] for column in files[0]):
        names = sorted({name for part in parts if part.dtype == "category" for name in part.cat.categories})
        total.update(repr(names).encode())
        for part in parts:
            values = indices_in(names, part) if part.dtype == "category" else part.to_numpy(np.float64) + 0
            # Zero and NaN each have several bit patterns, and infinity is free to stand for a missing cell.
            total.update(np.nan_to_num(values, nan=np.inf).astype(values.dtype.newbyteorder("<")).tobytes())
    return total.hexdigest()
