"""The recordings of one subject or device, and those that share samples, stay together."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.circuit.signal.windows import Numbers
from bitquorum.data.signals.recordings import Recordings
from bitquorum.data.wording import counted
from bitquorum.errors import InputError
from bitquorum.settings.design import Design

_NO_PAIRS = np.zeros((0, 2), np.int64)


def _names_classes(values: pd.Series, recordings: Recordings, classes: NDArray[Any] | None) -> bool:
    """Say whether an identifier, such as "activity_id", has one value for each class. No split could keep to it."""
    if classes is None:
        return False
    pairs = pd.DataFrame({"value": values, "class": np.maximum.reduceat(classes, recordings.starts[:-1])})
    by_class = pairs[pairs["class"] >= 0].groupby("class")["value"].nunique()
    return len(by_class) > 1 and by_class.median() == 1 and values.nunique() < len(values)


def _group_column(recordings: Recordings, design: Design, classes: NDArray[Any] | None, notes: list[str]) -> str | None:
    roles, marks = recordings.roles, recordings.marks
    if "group" in marks and "group" not in roles.identifiers:
        if isinstance(design.data.group, str):
            raise InputError(f"{recordings.name} comes with its own groups. Remove those, or data.group.")
        return "group"
    if design.data.group is not None:
        return roles.group
    others = [name for name in roles.identifiers if name != roles.recording and 1 < marks[name].nunique() < len(marks)]
    for name in sorted(others, key=lambda name: marks[name].nunique()):
        if not _names_classes(marks[name], recordings, classes):
            notes.append(
                f'Column "{name}" looks like an identifier of {counted(marks[name].nunique(), "group")}, so each stays '
                "on one side of a split. data.group = false turns this guess off."
            )
            return name
    return None


def grouped(
    recordings: Recordings,
    design: Design,
    classes: NDArray[Any] | None,
    notes: list[str],
    overlaps: Numbers = _NO_PAIRS,
) -> tuple[Numbers, str | None]:
    """Return each recording's group, and the column that the groups came from, if any."""
    column, marks = _group_column(recordings, design, classes, notes), recordings.marks
    groups = marks.groupby([column] if column else list(marks.columns), sort=False).ngroup().to_numpy(np.int64)
    if len(overlaps):
        from scipy.sparse import coo_array, csgraph

        links = coo_array((np.ones(len(overlaps)), tuple(groups[overlaps].T)), shape=(len(groups), len(groups)))
        groups = csgraph.connected_components(links, directed=False)[1][groups].astype(np.int64)
        notes.append(
            f"{counted(len(np.unique(overlaps)), 'recording')} share samples. No sample lies on both sides of a split."
        )
    return np.asarray(groups, np.int64), column
