"""What a cell's text means: a number, a word, or nothing."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.table import TEXT, Cells, Table
from bitquorum.spec.schema import MISSING

Marks = tuple[str, ...] | None
"""The `data.missing` setting."""

# "None" and "-" can be a class or a category, but never a number.
_MISSING_NUMBER = {mark.casefold() for mark in MISSING} | {"none", "n.a.", "-", "--", "\u2013", "\u2014", ".", "\\n"}
_LARGEST = float(np.finfo(np.float32).max)

_PLAIN = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf|infinity)", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<gap>[.,\s'\u2019])\d{3}((?P=gap)\d{3})*((?!(?P=gap))(?P<mark>[.,])\d*)?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_CURRENCY = re.compile(r"^([+-]?)[$€£¥]\s*|\s*[$€£¥]$")


def _bare(text: str) -> str:
    """A number without the dress that a spreadsheet's cell format gives it."""
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    return _CURRENCY.sub(r"\1", text.replace("\u2212", "-")).removesuffix("%").rstrip()


def to_number(text: str, decimal: str = ".") -> float | None:
    """The number that a cell spells, if any. In the likes of 1,234 and 1.234, a sign in `decimal` marks decimals."""
    bare = _bare(text)
    grouped = _GROUPED.fullmatch(bare)
    if grouped and not (_EITHER.fullmatch(bare) and grouped["gap"] in decimal):
        bare = bare.replace(grouped["gap"], "")
    elif not _PLAIN.fullmatch(bare):
        return None
    return float(bare.replace(",", ".")) / (100 if text.endswith("%") else 1)


def is_word(text: str) -> bool:
    return text.casefold() not in _MISSING_NUMBER and to_number(text) is None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most cells show beyond doubt."""
    votes = {".": 0, ",": 0}
    for bare in map(_bare, cells):
        if _EITHER.fullmatch(bare):
            continue
        if grouped := _GROUPED.fullmatch(bare):
            mark = grouped["mark"] or {".": ",", ",": "."}.get(grouped["gap"])
        else:
            mark = next((mark for mark in votes if mark in bare), None) if _PLAIN.fullmatch(bare) else None
        if mark:
            votes[mark] += 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def sample(cells: Cells, size: int = 200) -> list[str]:
    return list(cells[:: max(1, len(cells) // size)])


def distinct(cells: Cells) -> tuple[NDArray[np.intp], Sequence[str]]:
    """Each row's index into the column's distinct texts, and those texts."""
    index, texts = pd.factorize(cells.astype(TEXT, copy=False).astype(object))
    return index, list(texts)


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column read as numbers."""

    values: Cells
    """NaN where the cell is missing or a word. An array's own type is kept, which matters for images."""
    words: NDArray[np.bool_]
    doubtful: NDArray[np.bool_]
    """Cells such as 1,234 in a table whose decimal mark is not known."""

    def checked(self, table: Table, column: int, advice: str = "") -> Cells:
        """The values, once every cell is known to be missing or a usable number."""
        problems = [
            (self.words, f"is not a number.{advice}"),
            (self.doubtful, 'has a mark that may stand for decimals or for thousands. Set data.decimal to "," or ".".'),
        ]
        if self.values.dtype.kind == "f":
            problems.append((np.isinf(self.values), "is not a finite number. Correct the cell or empty it."))
            problems.append((np.abs(self.values) > np.float64(_LARGEST), f"is beyond the limit of {_LARGEST:.1e}."))
        for rows, problem in problems:
            if rows.any():
                raise table.cell_error(int(rows.argmax()), column, problem)
        return self.values


def read_numbers(table: Table, column: int, marks: Marks) -> Numbers:
    cells = table.cells[column]
    none = np.broadcast_to(False, len(cells))
    decimal = table.decimal
    if cells.dtype == TEXT:
        some = sample(cells)
        decimal = decimal_mark(some) or decimal
        values = None if decimal is None and _may_be_thousands(some) else _plain_numbers(cells, decimal, marks)
    else:
        values = cells
    words = doubtful = none
    if values is None:
        index, texts = distinct(cells)
        absent = _MISSING_NUMBER if marks is None else {"", *(mark.casefold() for mark in marks)}
        # One 1,5 typed among decimal points must not turn every 1.234 into thousands.
        decimal = (decimal_mark(texts) or "") + (table.decimal or "")
        numbers = [math.nan if text.casefold() in absent else to_number(text, decimal or ".") for text in texts]
        values = np.array(numbers, dtype=np.float64)[index]
        words = np.array([number is None for number in numbers], dtype=bool)[index]
        if not decimal:
            points = _may_be_thousands(sample(cells))
            either = [(points or "," in text) and bool(_EITHER.fullmatch(_bare(text))) for text in texts]
            doubtful = np.array(either)[index]
    if sentinels := [number for mark in marks or () if (number := to_number(mark)) is not None]:
        values = np.where(np.isin(values, sentinels), np.nan, values)
    return Numbers(values, words, doubtful)


def _may_be_thousands(cells: list[str]) -> bool:
    """Whether a column reads like 950, 1.020, 1.340: three digits after every point, and hundreds without one."""
    return any(map(_EITHER.fullmatch, cells)) and any(len(cell) == 3 and cell.isdigit() for cell in cells)


def _plain_numbers(cells: Cells, decimal: str | None, marks: Marks) -> Cells | None:
    """Convert a whole column at once, if it holds nothing but plain numbers and missing cells."""
    # Python would read the code 1_2 as twelve, and beside decimal commas a point may mark thousands.
    if any((np.strings.find(cells, sign) >= 0).any() for sign in ("_." if decimal == "," else "_")):
        return None
    if decimal == ",":
        cells = np.strings.replace(cells, ",", ".")
    with suppress(ValueError), np.errstate(over="ignore"):
        return cells.astype(np.float64)
    present = ~np.isin(cells, np.array(MISSING if marks is None else ("", *marks), dtype=TEXT))
    values = np.full(len(cells), np.nan)
    with suppress(ValueError), np.errstate(over="ignore"):
        values[present] = cells[present].astype(np.float64)
        return values
    return None
