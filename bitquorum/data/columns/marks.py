"""The rows decide which columns of numbers are clocks, keys or identifiers, and so are no inputs."""

import numpy as np
import pandas as pd

from bitquorum.data.categories import read_categories
from bitquorum.data.columns.identifiers import come_in_runs, identifies
from bitquorum.data.columns.keys import is_key, order_of
from bitquorum.data.columns.roles import Columns, Needs
from bitquorum.data.evidence import Outcomes, helps
from bitquorum.data.splits.runs import numbers_of_near_copies
from bitquorum.data.table import Marks, Table

_IDENTIFIERS = "identifiers (data.numbers keeps it)"
_ROWS_OF_A_RECORDING = 5


def _is_measured(column: pd.Series, others: pd.DataFrame, outcomes: Outcomes) -> bool:
    """Tell whether recurring numbers under a name such as "id" are a measurement all the same."""
    if come_in_runs(column):
        return False
    numbers = column.factorize(sort=True, use_na_sentinel=False)[0]
    has_one_target_each = pd.DataFrame(outcomes.values).groupby(numbers).nunique().max(axis=None) == 1
    if has_one_target_each and len(numbers) >= _ROWS_OF_A_RECORDING * (numbers.max() + 1):
        return False
    return helps(column, others, outcomes, numbers)


def _leave_out_identifiers(columns: Columns, frame: pd.DataFrame, outcomes: Outcomes) -> None:
    for name in [name for name in columns.guessed if identifies(name, frame[name])]:
        if _is_measured(frame[name], frame[list(columns.usable)].drop(columns=name), outcomes):
            columns.identifiers.pop(name, None)
        else:
            columns.leave_out(name, _IDENTIFIERS)


def _leave_out_keys(columns: Columns, frame: pd.DataFrame, outcomes: Outcomes, plain: bool) -> None:
    found = {name: order_of(frame[name]) for name in columns.guessed}
    orders = {name: order for name, order in found.items() if order}
    others = [name for name in columns.usable if name not in orders]
    # Of a sweep and its row numbers, either explains the target. So the likelier input is judged first.
    for name in sorted(orders, key=lambda name: (orders[name].is_marked, orders[name].is_count)):
        column = frame[name]
        is_only_input = len(columns.usable) == 1  # As in a table of y against x = 1, 2, 3 and so on.
        is_harmless = plain and not helps(column, frame[others], outcomes, np.arange(len(frame)))
        if is_only_input or is_harmless or not is_key(column, orders[name], frame[others], outcomes):
            others.append(name)
            continue
        columns.leave_out(name, "row numbers, a key or a clock (data.numbers keeps it)")
        if not orders[name].is_sorted:
            columns.shuffled_clock = column


def leave_out_marks(
    table: Table, columns: Columns, frame: pd.DataFrame, targets: list[str], needs: Needs, missing: Marks
) -> None:
    """Take from the usable columns those that only mark a row or its recording. `frame` has the rows to judge by."""
    outcomes = Outcomes.of(frame[targets])
    if not needs.plain:
        _leave_out_identifiers(columns, frame, outcomes)
    for name in numbers_of_near_copies(frame[list(columns.usable)], columns.guessed, outcomes):
        columns.identifiers[name] = read_categories(table.cells[table.columns.index(name)], missing)
        if not needs.keeps_columns:
            columns.leave_out(name, _IDENTIFIERS)
    if not needs.keeps_columns:
        _leave_out_keys(columns, frame, outcomes, needs.plain)
