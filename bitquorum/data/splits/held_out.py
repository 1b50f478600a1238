"""The table that `data.test` names is read as `predict` would read it, and is checked against the training rows."""

import numpy as np
import pandas as pd

from bitquorum.circuit.schema import Schema
from bitquorum.data.categories import UNSEEN, indices_in
from bitquorum.data.columns.target import rows_with_target
from bitquorum.data.encoding import Rows
from bitquorum.data.matching import read_frame
from bitquorum.data.splits.duplicates import patterns
from bitquorum.data.table import Table
from bitquorum.data.wording import counted, listing
from bitquorum.errors import InputError


def read_test(table: Table, schema: Schema, train: pd.DataFrame, labelled: bool, notes: list[str]) -> pd.DataFrame:
    """Read the held-out rows, with as many of the training rows' columns as they have.

    Unless they are `labelled`, their targets are not read.
    """
    # The digest covers unused columns too, so that it does not depend on `features`.
    categorical = {name: train[name].dtype == "category" for name in train.columns}
    if not labelled:
        inputs = {name: is_text for name, is_text in categorical.items() if name not in schema.targets}
        return read_frame(table, schema, inputs, strict=schema.sources)
    test = read_frame(table, schema, categorical, strict={*schema.sources, *schema.targets})
    if absent := [name for name in schema.targets if name not in test]:
        raise InputError(f"{table.name} (data.test) needs the target column {listing(absent)}.")
    test = rows_with_target(table, test, schema.targets, 1, notes)
    if not schema.labels:
        return test
    given = test[schema.targets[0]]
    unseen = given[indices_in(schema.labels, given) == UNSEEN]
    labels = f"the labels of {counted(len(unseen), 'held-out row')} ({listing(unseen.unique())})"
    if len(unseen) == len(test):
        raise InputError(f"{table.name}: none of {labels} is in training, which has {listing(schema.labels)}.")
    if len(unseen):
        notes.append(f"Training never saw {labels}. They count as wrong.")
    return test


def note_shared_groups(train: pd.Series, test: pd.Series, notes: list[str]) -> None:
    """Add a note if the held-out rows have values of the group column that training has too."""
    known = list(train.dropna().unique())
    shared = np.count_nonzero(indices_in(known, test) >= 0 if test.dtype == "category" else test.isin(known))
    if shared:
        rows = f"{shared:,} of the {counted(len(test), 'row')} of data.test"
        notes.append(f'Training shares its "{train.name}" with {rows}, so scores may be too high for new groups.')


def note_shared_rows(train: Rows, test: Rows, notes: list[str]) -> None:
    """Add a note if held-out rows have the very inputs of training rows."""
    pattern = patterns(pd.DataFrame(np.concatenate([train.values, test.values]), copy=False))
    shared = np.count_nonzero(np.isin(pattern[len(train) :], pattern[: len(train)]))
    if shared:
        rows = f"{shared:,} of the {counted(len(test), 'row')} of data.test"
        notes.append(f"Training holds the exact inputs of {rows}, so scores may be too high for new rows.")
