"""A table as it was read, before any column is given a meaning."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.errors import InputError

TEXT = np.dtypes.StringDType()
"""Holds a short cell in 16 bytes, a quarter of what a Python string takes."""

Cells = NDArray[Any]
"""One column: stripped text of type `TEXT`, or numbers if the source held numbers."""


@dataclass(frozen=True, eq=False)
class Grid:
    """The cells of a file, with any title and header still among them."""

    name: str
    cells: tuple[Cells, ...]
    lines: NDArray[np.int64]
    widths: NDArray[np.int64]
    """How many cells each row had before it was padded or cut to fit."""
    unit: str = "line"
    favours_point: bool = False
    """The form of the file makes a point the decimal mark, unless its numbers hold commas."""

    def row(self, index: int) -> list[str]:
        return [column[index] for column in self.cells]


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of cells, and where each row came from."""

    name: str
    columns: tuple[str, ...]
    cells: tuple[Cells, ...]
    """One array per column."""
    lines: NDArray[np.int64]
    named: bool = True
    """False if the source had no header, so that the names are made up."""
    decimal: str | None = None
    """The decimal mark, if it is known."""
    unit: str = "line"
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def cell_error(self, row: int, column: int, problem: str) -> InputError:
        place = f'{self.name}, {self.unit} {self.lines[row]}, column "{self.columns[column]}"'
        return InputError(f'{place}: "{shorten(str(self.cells[column][row]))}" {problem}')

    def positions(self, name: str) -> list[int]:
        """The columns of this name. Case counts only where it tells two columns apart."""
        exact = [index for index, column in enumerate(self.columns) if column == name]
        return exact or [index for index, column in enumerate(self.columns) if name_key(column) == name_key(name)]

    def find(self, name: str, setting: str) -> int:
        """The one column that a setting names. Without a header, its number from 1 will do."""
        found = self.positions(name)
        if len(found) > 1:
            raise self.duplicate_error(found)
        if found:
            return found[0]
        if self.named:
            raise InputError(f'{self.name} has no column "{name}" ({setting}). {self.suggest(name)}')
        if name.strip().isdecimal() and 1 <= int(name) <= len(self.columns):
            return int(name) - 1
        raise InputError(
            f'{self.name} has no header, so no column "{name}". Give {setting} as a number from 1 to '
            f"{len(self.columns)}, or set data.header = true if the first row holds names."
        )

    def suggest(self, name: str) -> str:
        by_key = {name_key(column): column for column in self.columns}
        if near := get_close_matches(name_key(name), by_key):
            return f"Did you mean {listing((by_key[key] for key in near), ' or ')}?"
        return f"Its columns are {listing(self.columns)}."

    def duplicate_error(self, found: list[int]) -> InputError:
        return InputError(
            f'{self.name}: columns {found[0] + 1} and {found[1] + 1} are both named "{self.columns[found[0]]}". '
            "Rename one of them."
        )


def name_key(name: str) -> str:
    """A name without what people vary freely: case, padding, and underscores for spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def position_name(index: int) -> str:
    return f"column_{index + 1}"


def shorten(text: str) -> str:
    text = " ".join(text.splitlines())
    return text if len(text) <= 60 else text[:57] + "..."


def listing(names: Iterable[str], separator: str = ", ", most: int = 12) -> str:
    quoted = [f'"{shorten(name)}"' for name in names]
    return separator.join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
