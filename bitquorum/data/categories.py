"""Columns read as a few recurring texts: class labels and categories."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bitquorum.data.cells import Marks, distinct, to_number
from bitquorum.data.table import Cells
from bitquorum.spec.schema import MISSING

ABSENT = -2
UNSEEN = -1

_WHOLE = re.compile(r"-?(0|[1-9]\d*)(\.0*|,0{1,2}|\.\d+[eE][+-]\d+)")


@dataclass(frozen=True, eq=False)
class Categories:
    """A column as indices into its distinct texts."""

    names: tuple[str, ...]
    index: NDArray[np.intp]
    """`ABSENT` where the cell is missing."""

    def seen(self, rows: NDArray[np.intp]) -> tuple[str, ...]:
        """The names that occur in these rows, in order."""
        return tuple(self.names[index] for index in np.unique(self.index[rows]) if index != ABSENT)

    def among(self, known: Sequence[str]) -> NDArray[np.int64]:
        """Each row's index into `known`, or `UNSEEN`, or `ABSENT`."""
        exact = {name: index for index, name in enumerate(known)}
        # Another program may have saved "true" as "TRUE", or "01" as 1.
        loose = {_loose(name): index for name, index in exact.items()}
        own = {exact[name] for name in self.names if name in exact}
        found = [exact.get(name, loose.get(_loose(name), UNSEEN)) for name in self.names]
        # Where this column holds both "Aa" and "AA", they are two things.
        found = [
            UNSEEN if name not in exact and index in own and _spelling(name) != _spelling(known[index]) else index
            for name, index in zip(self.names, found, strict=True)
        ]
        return _lookup(found, self.index)


def read_categories(cells: Cells, marks: Marks) -> Categories:
    """Group a column's cells. Of spellings that differ only in case or spacing, the commonest names the group."""
    index, texts = distinct(cells)
    absent = set(MISSING if marks is None else ("", *marks)) | ({"nan"} if cells.dtype.kind == "f" else set())
    tidy = [None if text in absent or _tidy(text) in absent else _tidy(text) for text in texts]
    chosen: dict[str, str] = {}
    for position in np.argsort(-np.bincount(index), kind="stable"):
        if (text := tidy[position]) is not None:
            chosen.setdefault(_spelling(text), text)
    names = sorted(chosen.values(), key=_order)
    rank = {_spelling(name): position for position, name in enumerate(names)}
    return Categories(tuple(names), _lookup([ABSENT if t is None else rank[_spelling(t)] for t in tidy], index))


def _lookup(found: list[int], index: NDArray[np.intp]) -> NDArray[np.int64]:
    # The two extra entries are where the negative indices land, so they stay as they are.
    return np.array([*found, ABSENT, UNSEEN], dtype=np.int64)[index]


def _tidy(text: str) -> str:
    """Write 2.0 as 2: the ".0" comes from the program that saved the file, not from the user."""
    if _WHOLE.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return str(int(number))
    return unicodedata.normalize("NFC", text)


def _spelling(text: str) -> str:
    text = " ".join(text.split())
    # In letters and short codes ("a" and "A", "Aa" and "AA") case carries meaning.
    return text.casefold() if len(text) > 2 or text.casefold() == "no" else text


def _loose(text: str) -> str | float:
    number = to_number(text)
    return _spelling(text).casefold() if number is None else number


def _order(text: str) -> tuple[bool, float, str, str]:
    number = to_number(text)
    return number is None, number or 0.0, text.casefold(), text
