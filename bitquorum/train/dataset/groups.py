"""Rows of one recording, subject or device, and copies of one row, stay together. Whole groups are then held out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.wording import counted, listing
from bitquorum.errors import InputError
from bitquorum.spec.data import DataSettings
from bitquorum.train.dataset.duplicates import patterns, repeats_are_natural
from bitquorum.train.dataset.splitting import set_aside

_HELD_OUT_SHARE = 0.25
_LARGEST_CHAIN = 0.1
"""Equal rows may chain several groups into one of up to this share of the table."""


@dataclass(frozen=True, eq=False)
class Grouping:
    """Each row's group and whether it is held out, and the column that the groups came from, if any."""

    groups: NDArray[np.int64]
    held: NDArray[np.bool_]
    column: str | None


@dataclass(frozen=True, eq=False)
class _Trial:
    """This tries the splits that training will make on a proposed set of groups."""

    order: NDArray[np.intp]
    classes: NDArray[Any] | None
    hold_out: bool

    def held(self, groups: NDArray[np.int64]) -> NDArray[np.bool_]:
        if not self.hold_out:
            return np.zeros(len(groups), dtype=bool)
        return set_aside(self.order, _HELD_OUT_SHARE, groups, self.classes)

    def can_split(self, groups: NDArray[np.int64]) -> bool:
        return bool(set_aside(self.order, _HELD_OUT_SHARE, groups, self.classes).any())

    def can_split_twice(self, groups: NDArray[np.int64]) -> bool:
        kept = ~self.held(groups)
        training = _Trial(np.arange(kept.sum()), None if self.classes is None else self.classes[kept], False)
        return self.can_split(groups) and training.can_split(groups[kept])


def group_rows(
    inputs: pd.DataFrame,
    identifiers: pd.DataFrame,
    target: pd.Series,
    settings: DataSettings,
    seed: int,
    hold_out: bool,
    notes: list[str],
) -> Grouping:
    """Group the rows by one of the identifiers and by equal inputs, and with `hold_out`, hold a quarter out."""
    classes = target.cat.codes.to_numpy() if target.dtype == "category" else None
    trial = _Trial(np.random.default_rng(seed).permutation(len(target)), classes, hold_out)
    if isinstance(settings.group, str):
        column: str | None = _given_column(identifiers, trial)
    else:
        column = _guessed_column(identifiers, trial, notes)
    groups = np.arange(len(target)) if column is None else _numbered(identifiers[column])
    if column is not None and classes is not None:
        _note_lone_classes(column, groups, target, notes)
    groups = _with_duplicates(groups, inputs, trial, notes)
    return Grouping(groups, trial.held(groups), column)


def _numbered(identifier: pd.Series) -> NDArray[np.int64]:
    """Number the groups from 0. A row whose identifier is missing is a group of its own."""
    codes = identifier.cat.codes.to_numpy(np.int64)
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def _given_column(identifiers: pd.DataFrame, trial: _Trial) -> str:
    name = identifiers.columns[0]
    groups = _numbered(identifiers[name])
    if not trial.can_split_twice(groups):
        raise InputError(
            f'Column "{name}" (data.group) has {counted(groups.max() + 1, "group")}: too few to set some aside and '
            "still learn from the rest. Add rows of other groups, name a finer column, or set data.group = false."
        )
    return name


def _guessed_column(identifiers: pd.DataFrame, trial: _Trial, notes: list[str]) -> str | None:
    """Choose the coarsest identifier that can be split. Keeping a subject whole keeps their recordings whole too."""
    for name in sorted(identifiers.columns, key=lambda name: identifiers[name].nunique()):
        groups = _numbered(identifiers[name])
        count = groups.max() + 1
        if count == len(groups):
            continue
        found = f'Column "{name}" looks like an identifier of {counted(count, "group")}'
        if not trial.can_split(groups):
            notes.append(f"{found}, too few to split by. Scores may be too high for new groups (data.group).")
            continue
        notes.append(f"{found}, so each stays on one side of a split. data.group = false turns this guess off.")
        if not trial.can_split_twice(groups):
            notes.append(
                "Too few groups are left for training to set any aside, so validation rows share their groups."
            )
        return name
    return None


def _note_lone_classes(column: str, groups: NDArray[np.int64], target: pd.Series, notes: list[str]) -> None:
    groups_of_class = pd.Series(groups, target.index).groupby(target).nunique()
    lone = groups_of_class.index[groups_of_class == 1]
    if len(lone):
        notes.append(
            f'All rows of {listing(lone)} have one value of "{column}". They are kept for learning, so no row that is '
            "set aside measures them. Add rows of other groups."
        )


def _with_duplicates(
    groups: NDArray[np.int64], inputs: pd.DataFrame, trial: _Trial, notes: list[str]
) -> NDArray[np.int64]:
    """Join the groups that share a row, unless such rows arise by chance or would leave nothing to split."""
    pattern = patterns(inputs)
    different = int(pattern.max()) + 1
    if different == len(pattern):
        return groups
    joined = _joined(groups, pattern)
    if joined.max() == groups.max():
        return groups
    found = f"Equal inputs recur in {counted(len(pattern) - different, 'row')}"
    if repeats_are_natural(inputs, different):
        notes.append(f"{found}. That is natural, as the table covers its combinations of inputs, so they may be split.")
        return groups
    # A row that many recordings hold, such as silence, would chain them all into one group.
    largest = np.bincount(groups).max()
    is_chained = largest > 1 and np.bincount(joined).max() > max(3 * largest, _LARGEST_CHAIN * len(groups))
    if is_chained or not trial.can_split_twice(joined):
        notes.append(f"{found}. Keeping them together would leave too few groups, so they may be split.")
        return groups
    notes.append(f"{found}. Such rows stay on one side of a split.")
    return joined


def _joined(first: NDArray[np.int64], second: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the smallest groups that keep together both the groups of `first` and those of `second`."""
    from scipy.sparse import coo_array, csgraph

    count = len(first)
    links = coo_array((np.ones(count), (first, count + second)), shape=(2 * count, 2 * count))
    _, components = csgraph.connected_components(links, directed=False)
    return np.asarray(pd.factorize(components[first])[0])
