"""A new table is read into the inputs, codes and labels of an earlier build."""

import pandas as pd

from bitquorum.circuit.schema import Schema
from bitquorum.data.categories import UNSEEN, indices_in
from bitquorum.data.columns.roles import Columns, named_targets, read_columns
from bitquorum.data.matching import match_columns, read_frame
from bitquorum.data.table import Table
from bitquorum.data.wording import listing
from bitquorum.errors import InputError
from bitquorum.settings.data import DataSettings


def kept_targets(table: Table, schema: Schema, settings: DataSettings) -> dict[str, int]:
    """Return the column that holds each of the earlier build's targets."""
    matched, names = match_columns(table, schema), listing(schema.targets)
    if not set(schema.targets) <= set(matched):
        raise InputError(f"{table.name} needs the target column {names} of the build in data.codes_from.")
    targets = {name: table.only(matched[name]) for name in schema.targets}
    if (
        settings.target is not None
        and (targets or settings.target)
        and named_targets(table, settings) != list(targets.values())
    ):
        raise InputError(f"The target is {names} in the build of data.codes_from. Remove data.target.")
    return targets


def kept_columns(table: Table, targets: list[int], schema: Schema, settings: DataSettings, plain: bool) -> Columns:
    """Give the earlier build's columns their earlier roles and names. Any other can only be the group."""
    categorical = {name: bool(categories) for name, categories in schema.sources.items()}
    frame, matched = read_frame(table, schema, categorical, strict=categorical), match_columns(table, schema)
    used = {table.columns[table.only(matched[name])] for name in categorical}
    ignored = tuple(name for name in used if name != settings.group)
    identifiers = read_columns(
        table, targets, settings.replaced(ignore=(*settings.ignore, *ignored)), plain
    ).identifiers
    return Columns(
        usable={
            name: frame[name].array if is_text else frame[name].to_numpy() for name, is_text in categorical.items()
        },
        left_out={name: "not in data.codes_from" for name in table.columns if name not in used},
        identifiers={name: column for name, column in identifiers.items() if name not in used},
    )


def check_labels(table: Table, target: pd.Series, schema: Schema, notes: list[str]) -> None:
    """Refuse a label that the earlier build lacks, and note those of its labels that have no row."""
    numbers = indices_in(schema.labels, target)
    if len(new := target[numbers == UNSEEN]):
        raise InputError(
            f"{table.name} has labels that the build in data.codes_from lacks: {listing(new.unique())}. "
            "Remove their rows, or train without data.codes_from and build the firmware again."
        )
    if absent := [label for number, label in enumerate(schema.labels) if number not in numbers]:
        notes.append(f"{table.name} has no row of {listing(absent)}. The class keeps its number, but is not learned.")
