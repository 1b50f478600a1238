"""Text files: from bytes to a grid of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from charset_normalizer import from_bytes

from bitquorum.data.cells import to_number
from bitquorum.data.table import TEXT, Cells, Grid, name_key
from bitquorum.errors import InputError
from bitquorum.spec.data import DataSettings
from bitquorum.spec.schema import Schema

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ("\t", ";", "|", ",", " ")
"""In order of preference: a comma or a space is the likeliest to be part of a cell."""
_NONE = "\x1f"
"""The delimiter of a file of one column: it splits nothing."""
_SAMPLE_LINES = 100
_CHUNK_CELLS = 200_000
_UNSPLIT = re.compile(r"[-+.\d]+([\s;|,]+[-+.\d]+)+|.*\d[;\t].*|.*[;\t]\d.*|\S+,")
"""A cell that looks like several, or like a piece of one."""
_SPACED_DECIMALS = re.compile(r"(?=.*,)(?:(?:-?\d+,\d+|[^,\s]+)(?:\s+|$))++")
"""A line whose commas all lie inside numbers that stand alone."""


def read_delimited(path: Path, settings: DataSettings, schema: Schema | None, keep_empty: bool) -> Grid:
    text = _open(path, settings.encoding)
    head = list(islice((line for line in text if line.strip()), _SAMPLE_LINES))
    if not head:
        raise InputError(f"{path.name} is empty.")
    if any("\0" in line for line in head):
        raise _not_text(path)
    delimiter = _choose_delimiter(head, settings, schema)
    text.seek(0)
    width = _usual_width(_sample_rows(head, delimiter))
    rows = _numbered_rows(path.name, text, delimiter, width, keep_empty)
    return replace(gather(path.name, rows, width), favours_point=delimiter == ",")


def gather(name: str, rows: Iterator[tuple[int, list[str]]], width: int) -> Grid:
    """Pack numbered rows into columns, a chunk at a time so that few cells are Python strings at once."""
    pieces: list[list[Cells]] = [[] for _ in range(width)]
    lines: list[int] = []
    widths: list[int] = []
    while True:
        flat: list[str] = []
        for line, row in islice(rows, max(1, _CHUNK_CELLS // width)):
            while len(row) > width and not row[-1].strip():
                row.pop()
            lines.append(line)
            widths.append(len(row) or width)
            flat += row if len(row) == width else (row + [""] * width)[:width]
        if not flat:
            break
        block = np.array(flat, dtype=TEXT).reshape(-1, width)
        for column, piece in enumerate(pieces):
            piece.append(np.strings.strip(block[:, column]))
    if not lines:
        raise InputError(f"{name} is empty.")
    cells = tuple(np.concatenate(pieces.pop(0)) for _ in range(width))
    return Grid(name, cells, np.array(lines, dtype=np.int64), np.array(widths, dtype=np.int64))


def _open(path: Path, code_page: str) -> io.TextIOWrapper:
    unicode = ["utf_8", "utf_16", "utf_16_le", "utf_32"]
    match = from_bytes(path.read_bytes(), cp_isolation=[*unicode, code_page], threshold=1.0).best()
    if match is None:
        raise _not_text(path)
    return io.TextIOWrapper(io.BytesIO(str(match).encode()), encoding="utf-8-sig", newline="")


def _not_text(path: Path) -> InputError:
    return InputError(
        f"{path.name} is not a table that can be read. Save it as CSV, xlsx or npz; "
        "if it is text, set data.encoding to its code page."
    )


def _reader(lines: Iterable[str], delimiter: str) -> "Reader":
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != _NONE)


def _sample_rows(head: list[str], delimiter: str) -> list[list[str]]:
    rows = []
    # The full read reports a broken line, with its number.
    with suppress(csv.Error):
        for row in _reader(head, delimiter):
            rows.append(row)
    return rows


def _usual_width(rows: list[list[str]]) -> int:
    # Weighting by width keeps a few lines of title from outvoting a short table.
    counts = Counter(len(row) for row in rows if len(row) > 1)
    return max(counts, key=lambda width: (counts[width] * min(width, 4), width), default=1)


def _choose_delimiter(head: list[str], settings: DataSettings, schema: Schema | None) -> str:
    """The delimiter that splits most lines alike."""
    if settings.delimiter and schema is None:
        return settings.delimiter
    if schema and _is_one_column(head[0].strip().strip('"'), schema, settings.decimal):
        return _NONE
    scores = {delimiter: _fit(head, delimiter) for delimiter in (settings.delimiter or "\t", *_DELIMITERS)}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0.15 else _NONE


def _is_one_column(first: str, schema: Schema, decimal: str | None) -> bool:
    """Whether a whole line is the name of the only column needed, or one of its cells."""
    if len({entry.column for entry in schema.inputs}) > 1:
        return False
    known = {name_key(text) for entry in schema.inputs for text in (entry.column, entry.category) if text}
    return name_key(first) in known or (decimal == "," and to_number(first) is not None)


def _fit(head: list[str], delimiter: str) -> float:
    rows = _sample_rows(head, delimiter)
    width = _usual_width(rows)
    if width == 1:
        return 0
    score = 0.0
    for row in rows:
        if len(row) >= width and not any(row[width:]):
            unsplit = any(_UNSPLIT.fullmatch(cell) and to_number(cell) is None for cell in map(str.strip, row[:40]))
            score += 0.6 if unsplit else 1
        elif len(row) > 1:
            score += 0.3
    if delimiter == ",":
        score -= 0.5 * sum(bool(_SPACED_DECIMALS.fullmatch(line.strip())) for line in head if len(line.split()) > 1)
    return score / len(rows) * (0.8 if delimiter == " " else 1)


def _numbered_rows(
    name: str, text: Iterable[str], delimiter: str, width: int, keep_empty: bool
) -> Iterator[tuple[int, list[str]]]:
    """Rows with the line that each starts on. An empty row that is kept has no cells."""
    reader = _reader(text, delimiter)
    line = 1
    waiting: list[tuple[int, list[str]]] = []
    try:
        for row in reader:
            # A note may run over several lines; a cell that swallows whole rows comes from a stray quote.
            if reader.line_num > line and any(_holds_rows(cell, delimiter, width) for cell in row):
                raise csv.Error
            # In a file of one column, programs write a missing cell as "".
            if row and (row[0].strip() or "".join(row).strip() or (row == [""] and delimiter == _NONE)):
                yield from waiting
                waiting.clear()
                yield line, row
            elif keep_empty and (len(row) > 1 or width == 1):
                waiting.append((line, []))
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"{name}, line {line}: a quote is never closed, or a cell is far too long.") from None


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    lines = cell.splitlines()[1:]
    return bool(lines) and all(line.count(delimiter) >= width - 1 for line in lines if line) and width > 1
