"""A table holds cells as they were found. A column of them is read either as numbers or as categories."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.errors import InputError
from bitquorum.spec.schema import MISSING

Column = NDArray[Any] | pd.Categorical
Marks = tuple[str, ...] | None  # This is the `data.missing` setting.
ABSENT, UNSEEN = -2, -1

# "None" and "-" can be a class or a category, but never a number.
_MISSING_NUMBER = {mark.casefold() for mark in MISSING} | {"none", "n.a.", "-", "--", "\u2013", "\u2014", ".", "\\n"}
_LARGEST = np.float64(np.finfo(np.float32).max)
_GAPS = {".": re.compile(r"[,\s'\u2019]"), ",": re.compile(r"[.\s'\u2019]")}
_NUMBER = r"[+-]?([1-9]\d{0,2}(GAP)\d{3}(\2\d{3})*(MARK\d*)?|(\d++MARK?\d*|MARK\d+)([eE][+-]?\d+)?|(?ai:inf(inity)?))"
_NUMBERS = {mark: re.compile(_NUMBER.replace("GAP", _GAPS[mark].pattern).replace("MARK", f"[{mark}]")) for mark in ".,"}
_CURRENCY = re.compile(r"^([+-]?)[$€£¥]\s*|[$€£¥]$")
_WHOLE = re.compile(r"-?(0|[1-9]\d*)(\.0*|,0{1,2}|\.\d+[eE][+-]\d+)")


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


def readings(text: str) -> dict[str, float]:
    """Return a cell's value under each decimal mark that makes it a number. For 1,234 the two values differ."""
    bare = "-" + text[1:-1] if text.startswith("(") and text.endswith(")") else text
    bare = _CURRENCY.sub(r"\1", bare.replace("\u2212", "-")).rstrip().removesuffix("%").rstrip()
    marks, scale = [mark for mark in ".," if _NUMBERS[mark].fullmatch(bare)], 100 if text.endswith("%") else 1
    return {mark: float(_GAPS[mark].sub("", bare).replace(",", ".")) / scale for mark in marks}


def to_number(text: str) -> float | None:
    return next(iter(readings(text).values()), None)


def is_word(text: str) -> bool:
    return text.casefold() not in _MISSING_NUMBER and not readings(text)


def mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(readings(cell)) for cell in cells) > sum(cell not in MISSING for cell in cells)


def decimal_mark(cells: Iterable[dict[str, float]]) -> str | None:
    """Return the decimal mark that the readings of most cells show beyond doubt."""
    votes = [mark for each in cells if len(each) == 1 for mark in each]
    return max(".,", key=votes.count) if votes else None


def sample(cells: pd.Series, size: int = 200) -> list[str]:
    return cells.iloc[:: max(1, len(cells) // size)].tolist()


class Numbers:
    """A column is read as `values`, which are NaN for a missing cell and for the cells that `words` marks."""

    def __init__(self, table: Table, column: int, marks: Marks) -> None:
        self.table, self.column, self.cells = table, column, table.cells[column]
        self.words = self.ambiguous = np.zeros(len(self.cells), dtype=bool)
        self.values = self._parse(marks) if self.cells.dtype == "str" else self.cells.to_numpy()
        if sentinels := [number for mark in marks or () if (number := to_number(mark)) is not None]:
            self.values = np.where(np.isin(self.values, sentinels), np.nan, self.values)
        self.present = self.values[~np.isnan(self.values)]

    def _parse(self, marks: Marks) -> NDArray[Any]:
        some, cells = sample(self.cells), self.cells
        decimal = self.table.decimal or decimal_mark(map(readings, some))
        # In a column such as 950, 1.020, 1.340 the points may well mark thousands.
        hundreds = any(len(cell) == 3 and cell.isdigit() for cell in some)
        points = decimal == "." or (not decimal and self.table.decimal is None and not hundreds)
        if points or not cells.str.contains(".", regex=False).any():
            plain = cells.mask(cells.isin(MISSING if marks is None else ("", *marks)))
            with suppress(ValueError):  # Arrow converts the whole column at once if every cell is a plain number.
                plain = plain.str.replace(",", ".") if decimal == "," else plain
                return plain.astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan)
        index, texts = cells.factorize()
        absent = _MISSING_NUMBER if marks is None else {"", *(mark.casefold() for mark in marks)}
        found = [dict.fromkeys(".,", np.nan) if text.casefold() in absent else readings(text) for text in texts]
        # One 1,5 typed among decimal points must not turn every 1.234 into thousands, so both marks can be in use.
        used = {decimal_mark(found), self.table.decimal} & {".", ","}
        choices = [[each[mark] for mark in used if mark in each] or list(each.values()) for each in found]
        doubts = [len(set(each)) > 1 and ("," in text or not points) for text, each in zip(texts, choices, strict=True)]
        self.words, self.ambiguous = np.array([not each for each in found])[index], np.array(doubts)[index] & (not used)
        return np.take([min(each, key=abs, default=np.nan) for each in choices], index)

    def are_meant(self) -> bool:
        """Tell whether the column is meant to hold numbers, even if most say "unknown", and not identifiers."""
        words, present = self.cells.array[self.words], self.present
        codes = {word for word in words if re.search(r"[^\W\d].*\d\d", word[:50])}
        distinct = len(codes) > max(2, len(self.cells) // 50) and 2 * self.cells.nunique() > len(present)
        if distinct and not np.any(present % 1):
            return False  # Whole numbers among many such as "AB 499569" are identifiers too.
        return len(present) >= len(words) or len(np.unique(present)) > max(2, len(set(words)))

    def checked(self, advice: str = "") -> NDArray[Any]:
        """Return the values, once every cell is known to be missing or a usable number."""
        for rows, problem in [
            (self.words, f"is not a number. {advice}".rstrip()),
            (self.ambiguous, 'has a mark that may be for decimals or for thousands. Set data.decimal to "," or ".".'),
            (np.isinf(self.values), "is not a finite number. Correct the cell or empty it."),
            (np.abs(self.values) > _LARGEST, f"is beyond the limit of {_LARGEST:.1e}."),
        ]:
            if rows.any():
                raise self.table.cell_error(int(rows.argmax()), self.column, problem)
        return self.values


def read_categories(cells: pd.Series, marks: Marks) -> pd.Categorical:
    """Group a column's cells. Of spellings that differ only in case or spacing, the commonest names the group."""
    index, texts = cells.astype("str").fillna("").factorize()
    absent = set(MISSING if marks is None else ("", *marks))
    tidy = pd.Series(texts).map(lambda text: None if {text, _tidy(text)} & absent else _tidy(text))
    commonest_first = tidy.iloc[np.argsort(-np.bincount(index), kind="stable")].dropna()
    names = commonest_first.groupby(commonest_first.map(_spelling)).transform("first")
    return pd.Categorical(names.reindex(tidy.index), sorted(set(names), key=_order))[index]


def indices_in(known: Sequence[str], column: pd.Series) -> NDArray[np.int64]:
    """Return each row's index into `known`, or `UNSEEN`, or `ABSENT`."""
    exact = {name: index for index, name in enumerate(known)}
    # Another program may have saved "true" as "TRUE", or "01" as 1. But "Aa" and "AA" in one column are two things.
    loose = {_order(name)[:2]: index for name, index in exact.items() if name not in column.cat.categories}
    found = [exact.get(name, loose.get(_order(name)[:2], UNSEEN)) for name in column.cat.categories]
    return np.array([*found, ABSENT], dtype=np.int64)[column.cat.codes]  # A missing cell has the code -1.


def read_column(table: Table, index: int, categorical: bool, marks: Marks, strict: bool = True) -> Column:
    """Read a column of a known kind. Unless `strict`, a cell that is not surely a number is a missing one."""
    if categorical:
        return read_categories(table.cells[index], marks)
    numbers = Numbers(table, index, marks)
    return numbers.checked() if strict else np.where(numbers.ambiguous, np.nan, numbers.values)


def _tidy(text: str) -> str:
    """Write 2.0 as 2, because the ".0" comes from the program that saved the file and not from the user."""
    if _WHOLE.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return str(int(number))
    return unicodedata.normalize("NFC", text)


def _spelling(text: str) -> str:
    text = " ".join(text.split())
    # In letters and short codes ("a" and "A", "Aa" and "AA") case carries meaning.
    return text.casefold() if len(text) > 2 or text.casefold() == "no" else text


def _order(text: str) -> tuple[bool, float | str, str, str]:
    """Sort numbers by value and before words. The first two items are equal for texts that mean the same."""
    number = to_number(text)
    return number is None, " ".join(text.casefold().split()) if number is None else number, text.casefold(), text
