"""Text becomes rows of cells, once its encoding and its delimiter are known."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from bitquorum.data.formats import read_json_lines
from bitquorum.data.grid import Grid, Row
from bitquorum.data.numbers import readings
from bitquorum.data.table import Table, name_key
from bitquorum.errors import InputError
from bitquorum.spec import limits
from bitquorum.spec.data import DataSettings
from bitquorum.spec.schema import Schema

ADVICE = "Save the table as CSV, JSON Lines, Parquet, xlsx or npz."
_NO_DELIMITER = "\x1f"
# These match a cell that looks like several or like a piece of one, and a line whose commas are all decimal marks.
_UNSPLIT = re.compile(r"[-+.\d]+([\s;|,]+[-+.\d]+)+|.*\d[;\t].*|.*[;\t]\d.*|\S+,")
_SPACED_DECIMALS = re.compile(r"(?=.*,)(?=.*\s)(?:(?:-?\d+,\d+|[^,\s]+)(?:\s+|$))++")


def read_text(
    name: str, data: bytes, settings: DataSettings, schema: Schema | None, keep_empty: bool
) -> tuple[Table, str]:
    """Return the table, and the decimal mark that usually goes with its form, if one does."""
    text = _decoded(name, data, settings.encoding)
    head = [line for line in text.readlines(1_000_000) if line.strip()][:100] or [""]
    text.seek(0)
    if re.match(r'\s*\{\s*["}]', head[0]):
        return read_json_lines(name, text), "."
    scores = [_score(head, each) for each in _delimiters(head[0].strip().strip('"'), settings, schema)]
    _, delimiter, width = max(scores, key=lambda score: score[0])
    limits.COLUMNS.check(name, width)
    grid = Grid(name, "line", _split_rows(name, text, delimiter, width, keep_empty), width)
    return grid.table(settings.header, schema), {",": ".", ";": ","}.get(delimiter, "")


def _decoded(name: str, data: bytes, code_page: str) -> io.TextIOWrapper:
    from bs4 import UnicodeDammit

    # UTF-16 without a byte order mark would pass for UTF-8 with a zero byte after each letter.
    encodings = ["utf-16-le" if data[1:2] == b"\0" else "utf-8", code_page]
    decoded = UnicodeDammit(data or b"\n", user_encodings=encodings)
    text = decoded.unicode_markup or ""
    if decoded.contains_replacement_characters or re.search("[\0-\x08]", text[:65_536]):
        raise InputError(f"{name} is not a table that can be read. {ADVICE} If it is text, set data.encoding.")
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8-sig", newline="")


def _delimiters(first: str, settings: DataSettings, schema: Schema | None) -> str:
    """Return the delimiters to try. A comma and a space come last, as the likeliest to be part of a cell."""
    if schema and len(schema.sources) == 1:
        known = {name_key(text) for entry in schema.inputs for text in (entry.column, entry.category) if text}
        if name_key(first) in known or ((settings.decimal or schema.decimal) == "," and readings(first)):
            return _NO_DELIMITER
    given = settings.delimiter or ""
    return given if given and not schema else f"{given}\t;|, {_NO_DELIMITER}"


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    lines = (line.replace("\t", " ").strip() + "\n" for line in lines) if delimiter == " " else lines
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != _NO_DELIMITER)


def _score(lines: list[str], delimiter: str) -> tuple[float, str, int]:
    """Return how well a delimiter splits the lines into rows of one width, then the delimiter and that width."""
    rows: list[list[str]] = []
    with suppress(csv.Error):  # The full read reports a broken line, with its number.
        rows.extend(row for row in _reader(lines, delimiter) if len(row) > 1)
    counts = Counter(map(len, rows))
    if not counts:
        return 0.15 if delimiter == _NO_DELIMITER else 0, delimiter, 1
    width = max(counts, key=lambda each: (counts[each] * min(each, 4), each))  # A title must not outvote a short table.
    score = -0.5 * sum(delimiter == "," and bool(_SPACED_DECIMALS.fullmatch(line.strip())) for line in lines)
    for row in rows:
        unsplit = any(_UNSPLIT.fullmatch(cell[:200]) and not readings(cell) for cell in map(str.strip, row[:40]))
        if len(row) < width or any(row[width:]):
            score += 0.3
        else:
            score += 0.6 if unsplit else 1
    return score / len(lines) * (0.8 if delimiter == " " else 1), delimiter, width


def _split_rows(name: str, lines: Iterable[str], delimiter: str, width: int, keep_empty: bool) -> Iterator[Row]:
    """Yield each row with the line that it starts on. With `keep_empty`, a row of missing cells is yielded too."""
    reader = _reader(lines, delimiter)
    line = 1
    waiting: list[Row] = []  # Empty rows count only if a filled one follows.
    try:
        for row in reader:
            if reader.line_num > line and width > 1 and _swallows_rows(row, delimiter, width):
                raise csv.Error
            if any(map(str.strip, row)) or (row == [""] and delimiter == _NO_DELIMITER):  # A lone "" is a missing cell.
                yield from [*waiting, (line, row)]
                waiting.clear()
            elif keep_empty and (len(row) > 1 or width == 1):
                waiting.append((line, [""] * width))
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"{name}, line {line}: a quote is never closed, or a cell is far too long.") from None


def _swallows_rows(row: list[str], delimiter: str, width: int) -> bool:
    """Tell a cell that holds whole rows, which comes from a stray quote, from a note of several lines."""
    later_lines = (cell.splitlines()[1:] for cell in row)
    return any(lines and all(line.count(delimiter) >= width - 1 for line in lines if line) for lines in later_lines)
