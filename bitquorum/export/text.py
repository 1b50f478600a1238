"""Writing text: the templates of the files that go with `core.v`, and a user's words where they could be misread."""

import re

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?%?")


def _inert(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, even in quotes. A leading apostrophe keeps it text."""
    if isinstance(cell, str) and len(cell) > 1 and cell[0] in "=+-@\t\r" and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def significant(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Round to six significant digits."""
    different, places = np.unique(values, return_inverse=True)
    return np.array([float(f"{value:.6g}") for value in different.tolist()])[places]


def to_csv(frame: pd.DataFrame) -> str:
    """Write a table as CSV in which no cell is a formula."""
    safe = frame.rename(columns=_inert)
    for column in safe.columns[[not pd.api.types.is_numeric_dtype(kind) for kind in safe.dtypes]]:
        safe[column] = safe[column].map(_inert)
    return safe.to_csv(index=False, lineterminator="\n")


def markdown_text(text: str) -> str:
    """Escape all that Markdown would read as markup."""
    return re.sub(r"([\\`*\[\]<>|&~$]|\b_|_\b)", r"\\\1", printable(text))


def to_markdown(frame: pd.DataFrame) -> str:
    """Write a table in Markdown."""

    def line(cells: list[object]) -> str:
        return "| " + " | ".join(markdown_text(str(cell)) for cell in cells) + " |"

    rows = [
        line(list(frame.columns)),
        "|" + "---|" * len(frame.columns),
        *(line(list(row)) for row in frame.to_numpy()),
    ]
    return "\n".join(rows) + "\n"


def printable(text: str) -> str:
    """Spell out line breaks and terminal control codes."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


_TEMPLATES = Environment(
    loader=PackageLoader("bitquorum.export"),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def render(name: str, **values: object) -> str:
    """Fill in a template. The caller escapes any text of the user's, since each file has rules of its own."""
    return _TEMPLATES.get_template(name).render(values)
