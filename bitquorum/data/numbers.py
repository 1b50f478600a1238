"""Cells are read as numbers, with whatever decimal mark, thousands marks and signs they were typed."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.circuit.schema import MISSING
from bitquorum.data.table import Marks, Table, sample

# "None" and "-" can be a class or a category, but never a number.
_MISSING_NUMBER = {mark.casefold() for mark in MISSING} | {"none", "n.a.", "-", "--", "\u2013", "\u2014", ".", "\\n"}
_LARGEST = np.float64(np.finfo(np.float32).max)
_GAPS = {".": re.compile(r"[,\s'\u2019]"), ",": re.compile(r"[.\s'\u2019]")}
_NUMBER = r"[+-]?([1-9]\d{0,2}(GAP)\d{3}(\2\d{3})*(MARK\d*)?|(\d++MARK?\d*|MARK\d+)([eE][+-]?\d+)?|(?ai:inf(inity)?))"
_NUMBERS = {mark: re.compile(_NUMBER.replace("GAP", _GAPS[mark].pattern).replace("MARK", f"[{mark}]")) for mark in ".,"}
_CURRENCY = re.compile(r"^([+-]?)[$€£¥]\s*|[$€£¥]$")


def readings(text: str) -> dict[str, float]:
    """Return a cell's value under each decimal mark that makes it a number. For 1,234 the two values differ."""
    bare = "-" + text[1:-1] if text.startswith("(") and text.endswith(")") else text
    bare = _CURRENCY.sub(r"\1", bare.replace("\u2212", "-"))
    bare = bare.rstrip().removesuffix("%").rstrip()
    divisor = 100 if text.endswith("%") else 1
    marks = [mark for mark in ".," if _NUMBERS[mark].fullmatch(bare)]
    return {mark: float(_GAPS[mark].sub("", bare).replace(",", ".")) / divisor for mark in marks}


def to_number(text: str) -> float | None:
    """Return a cell's value, with a decimal point if it can have one, or None if it is not a number."""
    return next(iter(readings(text).values()), None)


def markers(marks: Marks) -> list[float]:
    """Return the numbers among the marks of a missing cell."""
    return [number for number in map(to_number, marks or ()) if number is not None]


def is_word(text: str) -> bool:
    """Tell whether a cell is neither a number nor the mark of a missing one."""
    return text.casefold() not in _MISSING_NUMBER and not readings(text)


def mostly_numbers(cells: Sequence[str]) -> bool:
    """Tell whether more than half of the cells that are not missing hold numbers."""
    return 2 * sum(bool(readings(cell)) for cell in cells) > sum(cell not in MISSING for cell in cells)


def decimal_mark(cells: Iterable[dict[str, float]]) -> str | None:
    """Return the decimal mark that the readings of most cells show beyond doubt."""
    votes = [mark for each in cells if len(each) == 1 for mark in each]
    return max(".,", key=votes.count) if votes else None


def _numbers_or_text(cells: pd.Series) -> pd.Series:
    if cells.dtype != "category":
        return cells
    if pd.api.types.is_numeric_dtype(cells.cat.categories):
        return cells.astype(np.float64)
    return cells.astype("str").fillna("").str.strip()


class Numbers:
    """One column read as numbers. `values` has NaN for a missing cell, and for any cell that `words` marks as a word.

    Typed categories, truth values and text are never meant as numbers. They have values all the same, for when a
    setting or an earlier build asks for them.
    """

    def __init__(self, table: Table, column: int, marks: Marks) -> None:
        self.table = table
        self.column = column
        self.cells = _numbers_or_text(table.cells[column])
        self.words = np.zeros(len(self.cells), dtype=bool)
        self.ambiguous = np.zeros(len(self.cells), dtype=bool)
        self.values = self._parse(marks) if self.cells.dtype == "str" else self.cells.to_numpy()
        if sentinels := markers(marks):
            self.values = np.where(np.isin(self.values, sentinels), np.nan, self.values)
        self.present = self.values[~np.isnan(self.values)]

    def _parse(self, marks: Marks) -> NDArray[Any]:
        """Convert the whole column at once if every cell is a plain number, and otherwise cell by cell."""
        some = sample(self.cells)
        decimal = self.table.decimal or decimal_mark(map(readings, some))
        # In a column such as 950, 1.020, 1.340 the points may well mark thousands.
        has_hundreds = any(len(cell) == 3 and cell.isdigit() for cell in some)
        nothing_shows = not decimal and self.table.decimal is None
        points_are_decimal = decimal == "." or (nothing_shows and not has_hundreds)
        if points_are_decimal or not self.cells.str.contains(".", regex=False).any():
            plain = self.cells.mask(self.cells.isin(MISSING if marks is None else ("", *marks)))
            if decimal == ",":
                plain = plain.str.replace(",", ".")
            with suppress(ValueError):
                return plain.astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan)
        return self._parse_each(marks, points_are_decimal)

    def _parse_each(self, marks: Marks, points_are_decimal: bool) -> NDArray[Any]:
        """Read each different text once, and mark the cells that are words or that have two readings."""
        index, texts = self.cells.factorize()
        absent = _MISSING_NUMBER if marks is None else {"", *(mark.casefold() for mark in marks)}
        found = [dict.fromkeys(".,", np.nan) if text.casefold() in absent else readings(text) for text in texts]
        # One 1,5 typed among decimal points must not turn every 1.234 into thousands, so both marks can be in use.
        in_use = {decimal_mark(found), self.table.decimal} & {".", ","}
        choices = [[each[mark] for mark in in_use if mark in each] or list(each.values()) for each in found]
        self.words = np.array([not each for each in found])[index]
        if not in_use:
            has_two_values = np.array([len(set(each)) > 1 for each in choices])
            has_doubtful_mark = np.array(["," in text or not points_are_decimal for text in texts])
            self.ambiguous = (has_two_values & has_doubtful_mark)[index]
        return np.take([min(each, key=abs, default=np.nan) for each in choices], index)

    def are_meant(self) -> bool:
        """Tell whether the column is meant to hold numbers, even if most say "unknown", and not identifiers."""
        if self.table.cells[self.column].dtype == "category":
            return False
        words = self.cells.array[self.words]
        codes = {word for word in words if re.search(r"[^\W\d].*\d\d", word[:50])}
        has_many_codes = len(codes) > max(2, len(self.cells) // 50)
        if has_many_codes and 2 * self.cells.nunique() > len(self.present) and not np.any(self.present % 1):
            return False  # Whole numbers among many such as "AB 499569" are identifiers too.
        return len(self.present) >= len(words) or len(np.unique(self.present)) > max(2, len(set(words)))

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


def holds_numbers(column: pd.Series) -> bool:
    """Tell whether a column in the user's own dtype holds numbers or truth values."""
    return pd.api.types.is_numeric_dtype(column.infer_objects())


def as_floats(columns: pd.DataFrame | pd.Series) -> NDArray[np.float64]:
    """Return numbers of any dtype as floats, with NaN for each missing cell."""
    return np.asarray(columns.astype(np.float64), np.float64)
