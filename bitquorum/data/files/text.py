"""Text becomes rows of cells, once its encoding, its delimiter and its comments are known."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, islice
from typing import Any

import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from bitquorum.circuit.schema import Schema
from bitquorum.data.files.formats import read_json_lines
from bitquorum.data.files.grid import Grid, Row
from bitquorum.data.files.preamble import Preamble
from bitquorum.data.numbers import is_word, mostly_numbers, readings
from bitquorum.data.table import Table, name_key
from bitquorum.data.wording import counted
from bitquorum.errors import InputError
from bitquorum.settings import limits
from bitquorum.settings.data import DataSettings

ADVICE = "Save the table as CSV, JSON Lines, Parquet, xlsx or npz."
_NO_DELIMITER = "\x1f"
_HEAD_BYTES, _SCORED_LINES, _PREAMBLE_LINES, _LAST_LINES = 1_000_000, 100, 1000, 20
# These match a cell that looks like several or like a piece of one, and a line whose commas are all decimal marks.
_UNSPLIT = re.compile(r"[-+.\d]+([\s;|,]+[-+.\d]+)+|.*\d[;\t].*|.*[;\t]\d.*|\S+,")
_SPACED_DECIMALS = re.compile(r"(?=.*,)(?=.*\s)(?:(?:-?\d+,\d+|[^,\s]+)(?:\s+|$))++")
_SPACED_HASH = re.compile(r"\s*#+(\s|$)")
_HASHED_VALUE = re.compile(r"#( ?\d+|[0-9a-fA-F]{3,8}|[A-Z/0]+[!?]|N/A)")
"""This matches a rank, a colour or a spreadsheet's error, any of which may start a row of data."""


def read_text(
    name: str, data: bytes, settings: DataSettings, schema: Schema | None, keep_empty: bool
) -> tuple[Table, str]:
    """Return the table, and the decimal mark that usually goes with its form, if one does."""
    utf8, skip = _as_utf8(name, data, settings.encoding), settings.skip
    text = _lines_of(utf8)
    if schema and skip is not None:
        skip = text_preamble(name, data, settings, schema).skip_to_match(schema, skip)
    skipped = list(islice(text, skip or 0))
    start = text.readlines(_HEAD_BYTES)
    lines = chain(start, text)
    head = [line for line in start if line.strip()] or [""]
    if re.match(r'\s*\{\s*["}]', head[0]):
        return read_json_lines(name, chain([""] * len(skipped), lines)), "."
    scored = ([line for line in head if not _looks_like_comment(line)] or head)[:_SCORED_LINES]
    delimiter, width = _form(scored, settings, schema)
    limits.COLUMNS.check(name, width)
    comments = _Comments(head[: head.index(scored[0]) + _SCORED_LINES], partial(_cells, delimiter), width)
    rows = _Rows(name, delimiter, width, comments)
    grid = Grid(name, "line", rows.split(lines, len(skipped), keep_empty), width, skip)
    table = grid.table(settings, schema, partial(_plain_rows, name, utf8, delimiter, width))
    if rows.comment_lines:
        count, first = counted(len(rows.comment_lines), "comment line"), rows.comment_lines[0]
        table = replace(table, notes=(*table.notes, f"Skipped {count} in {name}, starting with line {first}."))
    return table, {",": ".", ";": ","}.get(delimiter, "")


def text_preamble(name: str, data: bytes, settings: DataSettings, schema: Schema | None) -> Preamble:
    """Split a file's first lines as the last of them are split, which lie beyond any preamble."""
    text = _lines_of(_as_utf8(name, data, settings.encoding))
    first = enumerate([*islice(text, settings.skip or 0), *text.readlines(_HEAD_BYTES)[:_PREAMBLE_LINES]], 1)
    lines = {number: line for number, line in first if line.strip() and not _looks_like_comment(line)}
    delimiter, _ = _form(list(lines.values())[-_LAST_LINES:] or [""], settings, schema)
    rows = ((number, _cells(delimiter, line)) for number, line in lines.items())
    return Preamble(name, "line", [(number, cells) for number, cells in rows if any(cells)])


def _form(lines: list[str], settings: DataSettings, schema: Schema | None) -> tuple[str, int]:
    """Return the delimiter that suits these lines best, and the cells of a row."""
    scores = [_score(lines, each) for each in _delimiters(lines[0].strip().strip('"'), settings, schema)]
    _, delimiter, width = max(scores, key=lambda score: score[0])
    return delimiter, width


def _as_utf8(name: str, data: bytes, code_page: str) -> bytes:
    from bs4 import UnicodeDammit

    # UTF-16 without a byte order mark would pass for UTF-8 with a zero byte after each letter.
    encodings = ["utf-16-le" if data[1:2] == b"\0" else "utf-8", code_page]
    decoded = UnicodeDammit(data or b"\n", user_encodings=encodings)
    text = decoded.unicode_markup or ""
    if decoded.contains_replacement_characters or re.search("[\0-\x08]", text[:65_536]):
        raise InputError(f"{name} is not a table that can be read. {ADVICE} If it is text, set data.encoding.")
    return text.encode()


def _lines_of(utf8: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8-sig", newline="")


def _plain_rows(name: str, utf8: bytes, delimiter: str, width: int, after: int) -> "pa.Table | None":
    """Have Arrow split the lines after a number, many times as fast as `_Rows` would.

    It cannot number lines or tell comments, so this gives None unless each line is one filled row without quotes.
    """
    end = next(islice(re.finditer(rb"\r\n?|\n", utf8), after - 1, None), None)
    rest = utf8[end.end() :].rstrip(b"\r\n") if end else b""
    if not rest or delimiter == " " or b'"' in rest or b"#" in rest:
        return None
    limits.check_shape(name, rest.count(b"\n"), width)
    names = [str(number) for number in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(rest),
            arrow_csv.ReadOptions(column_names=names, block_size=2 * limits.LINE_BYTES.most),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    columns = [compute.utf8_trim_whitespace(column) for column in table.columns]
    has_empty_row = all(compute.min(compute.binary_length(column)).as_py() == 0 for column in columns)
    if has_empty_row and compute.any(reduce(compute.and_, (compute.equal(each, "") for each in columns))).as_py():
        return None
    return pa.table(columns, names)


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


def _cells(delimiter: str, line: str) -> list[str]:
    """Split one line by itself."""
    try:
        return [cell.strip() for cell in next(_reader([line], delimiter), [])]
    except csv.Error:  # The full read reports a broken line, with its number.
        return []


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


def _looks_like_comment(line: str) -> bool:
    """Say whether a line starts as comments usually do, with a space after the `#`."""
    return bool(_SPACED_HASH.match(line))


class _Comments:
    """Takes a line that starts with `#` for a comment only if it cannot be a row of the table.

    `head` is the file's first lines, `split` makes cells of a line, and `width` is the cells of a row.
    """

    def __init__(self, head: Sequence[str], split: Callable[[str], list[str]], width: int) -> None:
        self._split, self._width = split, width
        plain = [split(line) for line in head if not _looks_like_comment(line)]
        rows = [cells for cells in plain if len(cells) == width]
        columns = zip(*(rows[1:] or rows), strict=True)
        self._numeric = [index for index, column in enumerate(columns) if mostly_numbers(column)]
        # numpy.savetxt writes its header as the last comment above the rows.
        first = next((number for number, line in enumerate(head) if not _looks_like_comment(line)), 0)
        is_above_data = first > 0 and not any(self._words_for_numbers(split(head[first])))
        self._header = head[first - 1] if is_above_data and len(split(head[first - 1])) == width else None

    def _words_for_numbers(self, cells: list[str]) -> list[bool]:
        return [is_word(cells[index]) for index in self._numeric if index < len(cells)]

    def is_comment(self, line: str) -> bool:
        """Say whether to pass over a line. The lines must be asked about in order."""
        if not line.lstrip().startswith("#"):
            return False
        if line == self._header and any(self._split(line)[1:] if self._width > 1 else self._split(line)):
            self._header = None
            return False
        cells, starts_with_numbers = self._split(line) or [line], 0 in self._numeric
        if _HASHED_VALUE.fullmatch(cells[0]):
            return False
        if self._width > 1 and len(cells) == 1:
            return True
        if len(cells) != self._width:
            return starts_with_numbers or _looks_like_comment(line)
        words = self._words_for_numbers(cells)
        is_padded = self._width > 1 and not any(cells[1:])  # A spreadsheet saves a comment like this.
        return _looks_like_comment(line) and (starts_with_numbers or is_padded or (bool(words) and all(words)))


class _Rows:
    """Splits lines into rows, and lists the numbers of those that it passes over in `comment_lines`."""

    def __init__(self, name: str, delimiter: str, width: int, comments: _Comments) -> None:
        self._name, self._delimiter, self._width, self._comments = name, delimiter, width, comments
        self.comment_lines: list[int] = []
        self._last = 0
        self._start: int | None = None
        """The line on which the row that is being read starts. It is None between rows."""

    def _without_comments(self, lines: Iterable[str], skipped: int) -> Iterator[str]:
        """Drop comments before the splitting, since one may hold a lone quote. Lines within a quoted cell are kept."""
        for number, line in enumerate(lines, skipped + 1):
            self._last = number
            if self._start is None and "#" in line and self._comments.is_comment(line):
                self.comment_lines.append(number)
            else:
                self._start = self._start or number
                yield line

    def split(self, lines: Iterable[str], skipped: int, keep_empty: bool) -> Iterator[Row]:
        """Yield each row with the line that it starts on. With `keep_empty`, a row of missing cells is yielded too."""
        delimiter, width = self._delimiter, self._width
        waiting: list[Row] = []  # Empty rows count only if a filled one follows.
        try:
            for row in _reader(self._without_comments(lines, skipped), delimiter):
                line = self._start or self._last
                if self._last > line and width > 1 and _swallows_rows(row, delimiter, width):
                    raise csv.Error
                self._start = None
                is_missing_cell = row == [""] and delimiter == _NO_DELIMITER  # That is a lone "".
                if any(map(str.strip, row)) or is_missing_cell:
                    yield from [*waiting, (line, row)]
                    waiting.clear()
                elif keep_empty and (len(row) > 1 or width == 1):
                    waiting.append((line, [""] * width))
        except csv.Error:
            problem = "a quote is never closed, or a cell is far too long"
            raise InputError(f"{self._name}, line {self._start}: {problem}.") from None


def _swallows_rows(row: list[str], delimiter: str, width: int) -> bool:
    """Tell a cell that holds whole rows, which comes from a stray quote, from a note of several lines."""
    later_lines = (cell.splitlines()[1:] for cell in row)
    return any(lines and all(line.count(delimiter) >= width - 1 for line in lines if line) for lines in later_lines)
