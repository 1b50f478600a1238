"""A file of any accepted format becomes a table. Its content decides the format, whatever its name is."""

import csv
import gzip
import io
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

from bitquorum.data.formats import read_json_lines, read_npz, read_parquet, read_workbook
from bitquorum.data.grid import Grid, Row
from bitquorum.data.numbers import decimal_mark, is_word, mostly_numbers, readings
from bitquorum.data.table import Table, name_key, sample
from bitquorum.errors import InputError
from bitquorum.spec import limits
from bitquorum.spec.data import DataSettings
from bitquorum.spec.schema import Schema

_ADVICE = "Save the table as CSV, JSON Lines, Parquet, xlsx or npz."
_NO_DELIMITER = "\x1f"
# These match a cell that looks like several or like a piece of one, and a line whose commas are all decimal marks.
_UNSPLIT = re.compile(r"[-+.\d]+([\s;|,]+[-+.\d]+)+|.*\d[;\t].*|.*[;\t]\d.*|\S+,")
_SPACED_DECIMALS = re.compile(r"(?=.*,)(?=.*\s)(?:(?:-?\d+,\d+|[^,\s]+)(?:\s+|$))++")
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean"}
_SIGNATURES = {
    "npz": rb"PK\x03\x04.{26}[^\0/]+\.npy",
    "an ods spreadsheet": rb"PK\x03\x04.*opendocument\.spreadsheet",
    "xlsx": rb"PK\x03\x04.*xl/(workbook|worksheets|_rels|theme|styles|shared)",
    "parquet": rb"PAR1\x15",
    "a zip, bz2, xz, zstd or tar archive": rb"PK[\x03\x05]|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar *\0",
    "an ARFF file": rb"(?i)(\s|%[^\n]*\n)*+@relation\s",
    "an xls or password-protected workbook": rb"\xd0\xcf\x11\xe0",
    "an HDF5 or MATLAB file": rb"\x89HDF|MATLAB \d\.\d MAT-file",
    "a pickle": rb"\x80[\x02-\x05]|\([dl]p\d+\n|c[\w.]+\n\w+\np0\n",
    "an SQLite database": rb"SQLite format 3",
    "a JSON array or object": rb'\s*(\[\s*[\[{]|\[[^\],]*,[^\]]*\]?\s*\Z|\{\s*\n|\{"[^"]*": ?[{\[][^\n]*\s*\Z)',
    "an HTML or XML file": rb"\s*<([?!]|html|.*</\w+>)",
    "a PDF file": rb"%PDF-",
    "a Feather file": rb"ARROW1\0|FEA1\0|\xff\xff\xff\xff",
    "an npy file": rb"\x93NUMPY",
}


def read_table(path: Path, settings: DataSettings, schema: Schema | None = None, *, keep_empty: bool = False) -> Table:
    """Read a file, or standard input for "-". With a `schema`, the settings that describe the form are only hints."""
    name = "standard input" if str(path) == "-" else path.name
    data = _read_bytes(name, path)
    start = data[:65_536].removeprefix(b"\xef\xbb\xbf")
    by_name = path.suffix.lower()[1:] if path.suffix.lower() in (".xlsx", ".npz", ".parquet") else None
    kind = next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start, re.DOTALL)), by_name)
    if kind is None:
        table, usual = _read_text(name, data, settings, schema, keep_empty)
    else:
        table, usual = _read_binary(name, kind, data, settings, schema, keep_empty), "."
    _refuse_units_and_totals(table, schema, schema.missing if schema else settings.missing)
    samples = (sample(column, 50) for column in table.cells if column.dtype == "str")
    numbers = [cell for cells in samples if not any(map(is_word, cells)) for cell in cells]
    shown, given, trained = decimal_mark(map(readings, numbers)), settings.decimal, schema.decimal if schema else None
    if usual == "." and "," not in "".join(numbers) and (kind or shown or not (given or trained)):
        return replace(table, decimal=".")
    inherited = "" if trained and usual and trained != usual else trained  # A conflict must be settled by the user.
    return replace(table, decimal=(shown or given or inherited) if schema else (given or shown))


@cache  # A sweep reads its table again for each seed, and a pipe gives its contents only once.
def _read_once(pipe: BinaryIO) -> bytes:
    return pipe.read(limits.FILE_BYTES.most + 1)


def _read_bytes(name: str, path: Path) -> bytes:
    if str(path) != "-" and (path.is_dir() or not path.exists()):
        raise InputError(f"{path} {'is a folder. Name the table in it' if path.is_dir() else 'does not exist'}.")
    try:
        limits.FILE_BYTES.check(name, 0 if str(path) == "-" else path.stat().st_size)
        data = _read_once(sys.stdin.buffer) if str(path) == "-" else path.read_bytes()
        if packed := data.startswith(b"\x1f\x8b"):
            _check_lines(name, gzip.GzipFile(fileobj=io.BytesIO(data)), limits.UNPACKED_BYTES)
        return gzip.decompress(data) if packed else data
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _check_lines(name: str, stream: io.BufferedIOBase, limit: limits.Limit) -> None:
    """Measure text without keeping it, so that a file which expands without bound costs no memory."""
    lines = 0
    while chunk := stream.read(limits.LINE_BYTES.most + 1):
        ends = chunk.count(b"\n") or chunk.count(b"\r")
        limits.LINE_BYTES.check(name, 0 if ends else len(chunk))
        limits.ROWS.check(name, lines := lines + ends)
        limit.check(name, stream.tell())


def _read_binary(name: str, kind: str, data: bytes, settings: DataSettings, schema: Schema | None, keep: bool) -> Table:
    if kind not in ("xlsx", "npz", "parquet"):
        raise InputError(f"{name} is {kind}, which cannot be read. {_ADVICE}")
    try:
        if kind == "parquet":
            return read_parquet(name, data)
        limits.UNPACKED_BYTES.check(name, size := sum(each.file_size for each in ZipFile(io.BytesIO(data)).filelist))
        if kind == "npz":
            return read_npz(name, data)
        limits.WORKBOOK_EXPANSION.check(name, size / len(data))
        return read_workbook(name, data, settings.sheet, not schema, keep).table(settings.header, schema)
    except InputError:
        raise
    except Exception:  # The libraries pass on whatever their zip, XML and memory layers raise.
        raise InputError(f"{name} is not a readable {kind} file: it is damaged, or holds Python objects.") from None


def _read_text(name: str, data: bytes, settings: DataSettings, schema: Schema | None, keep: bool) -> tuple[Table, str]:
    """Return the table, and the decimal mark that usually goes with its form, if one does."""
    from bs4 import UnicodeDammit

    _check_lines(name, io.BytesIO(data), limits.FILE_BYTES)
    # UTF-16 without a byte order mark would pass for UTF-8 with a zero byte after each letter.
    encodings = ["utf-16-le" if data[1:2] == b"\0" else "utf-8", settings.encoding]
    decoded = UnicodeDammit(data or b"\n", user_encodings=encodings)
    if decoded.contains_replacement_characters or re.search("[\0-\x08]", (decoded.unicode_markup or "")[:65_536]):
        raise InputError(f"{name} is not a table that can be read. {_ADVICE} If it is text, set data.encoding.")
    text = io.TextIOWrapper(io.BytesIO((decoded.unicode_markup or "").encode()), "utf-8-sig", newline="")
    head = [line for line in text.readlines(1_000_000) if line.strip()][:100] or [""]
    text.seek(0)
    if re.match(r'\s*\{\s*["}]', head[0]):
        return read_json_lines(name, text), "."
    scores = [_score(head, each) for each in _delimiters(head[0].strip().strip('"'), settings, schema)]
    _, delimiter, width = max(scores, key=lambda score: score[0])
    limits.COLUMNS.check(name, width)
    grid = Grid(name, "line", _split_rows(name, text, delimiter, width, keep), width)
    return grid.table(settings.header, schema), {",": ".", ";": ","}.get(delimiter, "")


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
    if not (counts := Counter(map(len, rows))):
        return 0.15 if delimiter == _NO_DELIMITER else 0, delimiter, 1
    width = max(counts, key=lambda each: (counts[each] * min(each, 4), each))  # A title must not outvote a short table.
    score = -0.5 * sum(delimiter == "," and bool(_SPACED_DECIMALS.fullmatch(line.strip())) for line in lines)
    for row in rows:
        unsplit = any(_UNSPLIT.fullmatch(cell[:200]) and not readings(cell) for cell in map(str.strip, row[:40]))
        score += 0.3 if len(row) < width or any(row[width:]) else 0.6 if unsplit else 1
    return score / len(lines) * (0.8 if delimiter == " " else 1), delimiter, width


def _split_rows(name: str, lines: Iterable[str], delimiter: str, width: int, keep_empty: bool) -> Iterator[Row]:
    """Yield each row with the line that it starts on. With `keep_empty`, a row of missing cells is yielded too."""
    reader, line, waiting = _reader(lines, delimiter), 1, list[Row]()
    try:
        for row in reader:
            # A note may run over several lines, but a cell that swallows whole rows comes from a stray quote.
            for swallowed in (cell.splitlines()[1:] for cell in row) if reader.line_num > line and width > 1 else ():
                if swallowed and all(each.count(delimiter) >= width - 1 for each in swallowed if each):
                    raise csv.Error
            if any(map(str.strip, row)) or (row == [""] and delimiter == _NO_DELIMITER):  # A lone "" is a missing cell.
                yield from [*waiting, (line, row)]
                waiting.clear()
            elif keep_empty and (len(row) > 1 or width == 1):
                waiting.append((line, [""] * width))
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"{name}, line {line}: a quote is never closed, or a cell is far too long.") from None


def _refuse_units_and_totals(table: Table, schema: Schema | None, marks: tuple[str, ...] | None) -> None:
    """Refuse a last row of totals, and a first row of units, unless training knew their words."""
    known = {name_key(text) for texts in [*schema.sources.values(), schema.labels] for text in texts} if schema else ()
    first, last = table.cells[0], name_key(str(table.cells[0].iloc[-1]))
    if last.rstrip(":") in _SUMMARIES and last not in known and len(first) > 5 and first.eq(first.iloc[-1]).sum() == 1:
        raise table.cell_error(-1, 0, "starts a summary of the rows above. Remove that row.")
    if not table.named or any(readings(str(column.iloc[0])) for column in table.cells):
        return
    columns = [[str(cell) for cell in sample(column)] for column in table.cells]
    if not any(name_key(top) in known or (is_word(top) and top in below) for top, *below in columns):
        for index, (top, *below) in enumerate(columns):
            unit = (is_word(top) or top == "-") and top not in [*below, *(marks or ())]
            if unit and (top[0] in "([" or mostly_numbers(below)):
                raise table.cell_error(0, index, "is not a number, and its row looks like units. Remove that row.")
