"""The cells of a column are read either as numbers or as categories."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.table import Table
from bitquorum.spec.schema import MISSING

Column = NDArray[Any] | pd.Categorical
Marks = tuple[str, ...] | None
"""This is the type of the `data.missing` setting."""
ABSENT, UNSEEN = -2, -1

# "None" and "-" can be a class or a category, but never a number.
_MISSING_NUMBER = {mark.casefold() for mark in MISSING} | {"none", "n.a.", "-", "--", "\u2013", "\u2014", ".", "\\n"}
_LARGEST = np.float64(np.finfo(np.float32).max)
_PLAIN = re.compile(r"[+-]?((\d++[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf|infinity)", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<gap>[.,\s'\u2019])\d{3}((?P=gap)\d{3})*((?!(?P=gap))(?P<mark>[.,])\d*)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_CURRENCY = re.compile(r"^([+-]?)[$€£¥]\s*|[$€£¥]$")
_WHOLE = re.compile(r"-?(0|[1-9]\d*)(\.0*|,0{1,2}|\.\d+[eE][+-]\d+)")


def _bare(text: str) -> str:
    """Remove what a spreadsheet's cell format puts around a number."""
    text = "-" + text[1:-1] if text.startswith("(") and text.endswith(")") else text
    return _CURRENCY.sub(r"\1", text.replace("\u2212", "-")).rstrip().removesuffix("%").rstrip()


def to_number(text: str, decimal: str = ".") -> float | None:
    """Return the number that a cell spells, if any. In 1,234 or 1.234, a sign that is in `decimal` marks decimals."""
    bare = _bare(text)
    grouped = _GROUPED.fullmatch(bare)
    if grouped and not (_AMBIGUOUS.fullmatch(bare) and grouped["gap"] in decimal):
        bare = bare.replace(grouped["gap"], "")
    elif not _PLAIN.fullmatch(bare):
        return None
    return float(bare.replace(",", ".")) / (100 if text.endswith("%") else 1)


def is_word(text: str) -> bool:
    return text.casefold() not in _MISSING_NUMBER and to_number(text) is None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that most cells show beyond doubt."""
    votes: list[str | None] = []
    for bare in map(_bare, cells):
        if not (grouped := _GROUPED.fullmatch(bare)):
            votes += [mark for mark in ".," if mark in bare and _PLAIN.fullmatch(bare)]
        elif not _AMBIGUOUS.fullmatch(bare):
            votes.append(grouped["mark"] or {".": ",", ",": "."}.get(grouped["gap"]))
    return max(".,", key=votes.count) if any(votes) else None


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

    def _parse(self, marks: Marks) -> NDArray[Any]:
        some, cells = sample(self.cells), self.cells
        decimal = decimal_mark(some) or self.table.decimal
        # In a column such as 950, 1.020, 1.340 the points may well mark thousands.
        hundreds = any(map(_AMBIGUOUS.fullmatch, some)) and any(len(cell) == 3 and cell.isdigit() for cell in some)
        doubt_points = decimal == "" or (decimal is None and hundreds)
        if not doubt_points and not (decimal == "," and cells.str.contains(".", regex=False).any()):
            plain = cells.mask(cells.isin(MISSING if marks is None else ("", *marks)))
            with suppress(ValueError):  # Arrow converts the whole column at once unless some cell is more than digits.
                plain = plain.str.replace(",", ".") if decimal == "," else plain
                return plain.astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan)
        index, distinct = cells.factorize()
        texts = distinct.tolist()
        # One 1,5 typed among decimal points must not turn every 1.234 into thousands.
        decimal = (decimal_mark(texts) or "") + (self.table.decimal or "")
        absent = _MISSING_NUMBER if marks is None else {"", *(mark.casefold() for mark in marks)}
        numbers = [np.nan if text.casefold() in absent else to_number(text, decimal or ".") for text in texts]
        self.words = np.array([number is None for number in numbers])[index]
        if not decimal:
            doubts = [bool((doubt_points or "," in text) and _AMBIGUOUS.fullmatch(_bare(text))) for text in texts]
            self.ambiguous = np.array(doubts)[index]
        return np.array(numbers, dtype=np.float64)[index]

    @property
    def present(self) -> NDArray[Any]:
        return self.values[~np.isnan(self.values)]

    def are_meant(self) -> bool:
        """Tell whether the column is meant to hold numbers, even if most of its cells say "unknown"."""
        words = self.cells[self.words]
        return len(self.present) >= len(words) or len(np.unique(self.present)) > max(2, words.nunique())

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
    absent = MISSING if marks is None else ("", *marks)
    tidy = pd.Series([None if text in absent or _tidy(text) in absent else _tidy(text) for text in texts.tolist()])
    commonest_first = tidy.iloc[np.argsort(-np.bincount(index), kind="stable")].dropna()
    names = commonest_first.groupby(commonest_first.map(_spelling)).transform("first")
    return pd.Categorical(names.reindex(tidy.index), sorted(set(names), key=_order))[index]


def indices_in(known: Sequence[str], column: pd.Series) -> NDArray[np.int64]:
    """Return each row's index into `known`, or `UNSEEN`, or `ABSENT`."""
    exact = {name: index for index, name in enumerate(known)}
    # Another program may have saved "true" as "TRUE", or "01" as 1. But "Aa" and "AA" in one column are two things.
    taken = set(column.cat.categories)
    loose = {_loose(name): index for name, index in exact.items() if name not in taken}
    found = [exact.get(name, loose.get(_loose(name), UNSEEN)) for name in column.cat.categories]
    return np.array([*found, ABSENT], dtype=np.int64)[column.cat.codes]  # A missing cell has the code -1.


def _tidy(text: str) -> str:
    """Write 2.0 as 2, because the ".0" comes from the program that saved the file and not from the user."""
    if _WHOLE.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return str(int(number))
    return unicodedata.normalize("NFC", text)


def _spelling(text: str) -> str:
    text = " ".join(text.split())
    # In letters and short codes ("a" and "A", "Aa" and "AA") case carries meaning.
    return text.casefold() if len(text) > 2 or text.casefold() == "no" else text


def _loose(text: str) -> str | float:
    return _spelling(text).casefold() if (number := to_number(text)) is None else number


def _order(text: str) -> tuple[bool, float, str, str]:
    return (number := to_number(text)) is None, number or 0.0, text.casefold(), text
