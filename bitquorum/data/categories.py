"""Cells are read as categories or labels, of which several spellings may mean the same."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.circuit.schema import MISSING
from bitquorum.data.numbers import to_number
from bitquorum.data.table import Marks

ABSENT = -2
UNSEEN = -1
_WHOLE = re.compile(r"-?(0|[1-9]\d*)(\.0*|,0{1,2}|\.\d+[eE][+-]\d+)")


def read_categories(cells: pd.Series, marks: Marks) -> pd.Categorical:
    """Group a column's cells. Each typed value is a category, and is missing only if it is null or among `marks`.

    In a text file, spellings that differ only in case or spacing are one group, and the commonest names it.
    """
    index, texts = distinct_texts(cells)
    if cells.dtype != "str":
        return _categorical([None if text in (marks or ()) else text for text in texts], index)
    absent = _absent(marks)
    tidy = pd.Series([None if {text, _tidy(text)} & absent else _tidy(text) for text in texts], dtype=object)
    commonest_first = tidy.iloc[np.argsort(-np.bincount(index[index >= 0]), kind="stable")].dropna()
    names = commonest_first.groupby(commonest_first.map(_spelling)).transform("first").to_dict()
    return _categorical([names.get(number) for number in range(len(texts))], index)


def read_known_categories(cells: pd.Series, marks: Marks, known: Sequence[str]) -> pd.Categorical:
    """Read new cells for a build that has the `known` categories. A cell that is exactly one of them is that one.

    The build may have come from a text file, so any other cell is read as it would be there.
    """
    index, texts = distinct_texts(cells)
    exact, absent, by_spelling = set(known), _absent(marks), {_spelling(name): name for name in known}

    def name_of(text: str) -> str | None:
        if text in exact and (text or cells.dtype != "str"):
            return text
        tidy = _tidy(text.strip())
        return None if {text.strip(), tidy} & absent else by_spelling.setdefault(_spelling(tidy), tidy)

    return _categorical([name_of(text) for text in texts], index)


def distinct_texts(cells: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Return each cell's index among the different cells, or -1 if it is null, and the text of each of those."""
    index, values = cells.array.factorize()
    typed = np.asarray(values)
    return index, [_tidy(str(each)) if typed.dtype.kind == "f" else str(each) for each in typed]


def as_categories(names: Any) -> pd.Series:
    """Return names as a column of categories, each exactly as it is."""
    return pd.Series(names, dtype=object).astype("category")


def _categorical(names: Sequence[str | None], index: NDArray[np.intp]) -> pd.Categorical:
    categories = pd.Index(sorted({name for name in names if name is not None}, key=_order), dtype="str")
    return pd.Categorical([*names, None], categories)[index]  # A null cell has the index -1.


def _absent(marks: Marks) -> set[str]:
    return set(MISSING if marks is None else ("", *marks))


def indices_in(known: Sequence[str], column: pd.Series) -> NDArray[np.int64]:
    """Return each row's index into `known`, or `UNSEEN`, or `ABSENT`."""
    exact = {name: index for index, name in enumerate(known)}
    # Another program may have saved "true" as "TRUE", or "01" as 1. But "Aa" and "AA" in one column are two things.
    loose = {_order(name)[:2]: index for name, index in exact.items() if name not in column.cat.categories}
    found = [exact.get(name, loose.get(_order(name)[:2], UNSEEN)) for name in column.cat.categories]
    return np.array([*found, ABSENT], dtype=np.int64)[column.cat.codes]  # A missing cell has the code -1.


def with_categories(column: pd.Series, more: Sequence[str]) -> pd.Series:
    """Give a column those of these categories that it lacks in any spelling."""
    known, texts = list(column.cat.categories), as_categories(more)
    return column.cat.set_categories(sorted({*known, *texts[indices_in(known, texts) == UNSEEN]}, key=_order))


def _tidy(text: str) -> str:
    """Write 2.0 as 2, because the ".0" comes from the program that saved the file and not from the user."""
    if _WHOLE.fullmatch(text):
        number = float(text.replace(",", "."))
        if number.is_integer():
            return str(int(number))
    return unicodedata.normalize("NFC", text)


def _spelling(text: str) -> str:
    text = " ".join(text.split())
    # In letters and short codes ("a" and "A", "Aa" and "AA") case carries meaning.
    return text.casefold() if len(text) > 2 or text.casefold() == "no" else text


def _order(text: str) -> tuple[bool, float | str, str, str]:
    """Sort numbers by value and before words. The first two items are equal for texts that mean the same."""
    number = to_number(text)
    words = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return number is None, words if number is None else number, text.casefold(), text
