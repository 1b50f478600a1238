"""The teachers together, and how the rows of any table reach them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.circuit.schema import Schema
from bitquorum.data.categories import UNSEEN
from bitquorum.data.matching import match_columns
from bitquorum.data.table import Table
from bitquorum.data.wording import listing
from bitquorum.errors import InputError
from bitquorum.importers.feed import own_rows, with_exact_text, with_needed_fills
from bitquorum.importers.teacher import ClassTeacher, Floats, Teacher

Answers = tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_]]


@dataclass(frozen=True, eq=False)
class Panel:
    """All that it takes to ask the models about rows."""

    teachers: list[Teacher]
    names: dict[str, str]
    """For each column that a model takes, its name in the schema. They differ only under `data.codes_from`."""
    texts: frozenset[str]
    """Those of the columns that a model takes as text."""

    def rows_of(self, table: Table, schema: Schema) -> pd.DataFrame:
        """Return the models' columns of a new table, as the user has them."""
        found = match_columns(table, schema)
        if absent := [name for name, known in self.names.items() if known not in found]:
            raise InputError(f"{table.name} has no column {listing(absent)}, which the model takes. Add it")
        columns = {name: table.only(found[known]) for name, known in self.names.items()}
        return own_rows(with_exact_text(table, [columns[name] for name in self.texts]), columns, schema.missing)

    def able_to_answer(self, rows: pd.DataFrame, training: pd.DataFrame) -> Self:
        """Fill any gaps of `rows` that a model cannot take, from the `training` rows."""
        feeds = (with_needed_fills(each.feed, each.source, rows, training) for each in self.teachers)
        return replace(self, teachers=[replace(each, feed=next(feeds)) for each in self.teachers])

    def answers(self, rows: pd.DataFrame, schema: Schema) -> Answers:
        """Return each teacher's answers as the targets of rows, those of all together, and which rows have them."""
        each = np.array([_numbers(teacher, rows, schema.labels) for teacher in self.teachers])
        is_answered, together = np.isfinite(each).all(axis=(0, 2)), each.mean(axis=0)
        if schema.labels:
            return each.argmax(axis=2), np.where(is_answered, together.argmax(axis=1), UNSEEN), is_answered
        return (each, together, is_answered) if schema.outputs > 1 else (each[..., 0], together[:, 0], is_answered)

    def example_label(self) -> NDArray[Any] | None:
        """Return a label in the first model's own type, if the classes are its own."""
        return self.teachers[0].example if isinstance(self.teachers[0], ClassTeacher) else None

    def notes(self) -> list[str]:
        """Say where a model is not fed the rows just as they are."""
        notes = [note for each in self.teachers for note in each.source.notes]
        for each in self.teachers:
            if each.feed.fills:
                notes.append(
                    f"{each.source.name} has no answer for a row with a missing cell, so it is fed the median or the "
                    f"commonest value in {listing(each.feed.fills, most=6)}"
                )
        return notes


def _numbers(teacher: Teacher, rows: pd.DataFrame, labels: tuple[str, ...]) -> Floats:
    if isinstance(teacher, ClassTeacher):
        return teacher.shares(rows, labels)
    return teacher.in_units(teacher.raw_for(rows))
