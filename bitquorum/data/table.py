"""A table holds what was read, before any column is given a meaning."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

import pandas as pd

from bitquorum.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """Each column is a series of numbers or of stripped text, indexed by the line or row that each cell came from.

    `named` is false if the source had no header. `decimal` is the decimal mark: None if nothing shows it, and empty
    if the signs of it conflict.
    """

    name: str
    columns: tuple[str, ...]
    cells: tuple[pd.Series, ...]
    named: bool = True
    unit: str = "row"
    decimal: str | None = None
    notes: tuple[str, ...] = ()

    def cell_error(self, row: int, column: int, problem: str) -> InputError:
        place = f'{self.name}, {self.unit} {self.cells[column].index[row]}, column "{self.columns[column]}"'
        return InputError(f"{place}: {listing([str(self.cells[column].iloc[row])])} {problem}")

    def find_all(self, name: str, setting: str) -> list[int]:
        """Find the columns that a setting names. Without a header, a column's number from 1 will do."""
        keys = {name_key(name)} if self.named else {name_key(name), f"column {name_key(name)}"}
        exact = [index for index, column in enumerate(self.columns) if column == name]
        if found := exact or [index for index, column in enumerate(self.columns) if name_key(column) in keys]:
            return found
        hint = f"It has no header, so give a number from 1 to {len(self.columns)}, or set data.header = true."
        hint = self.suggest(name, self.columns) if self.named else hint
        raise InputError(f'{self.name} has no column "{name}" ({setting}). {hint}')

    def only(self, found: list[int]) -> int:
        """Return the one column that was found by a name, or refuse the table for repeating that name."""
        if len(found) > 1:
            both = f'columns {found[0] + 1} and {found[1] + 1} are both named "{self.columns[found[0]]}"'
            raise InputError(f"{self.name}: {both}. Rename one of them.")
        return found[0]

    def suggest(self, name: str, candidates: Iterable[str]) -> str:
        by_key = {name_key(column): column for column in candidates}
        near = [by_key[key] for key in get_close_matches(name_key(name), by_key)]
        return f"Did you mean {listing(near, ' or ')}?" if near else f"Its columns are {listing(self.columns)}."


def name_key(name: str) -> str:
    """Take from a name what people vary freely: case, padding, and underscores for spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def listing(names: Iterable[str], separator: str = ", ", most: int = 12) -> str:
    quoted = [f'"{" ".join(name[:60].splitlines())}{"..." if len(name) > 60 else ""}"' for name in names]
    return separator.join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
