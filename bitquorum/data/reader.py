"""A file of any accepted format becomes a table. Its content decides the format, whatever its name is."""

import gzip
import io
import re
import sys
import zlib
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

from bitquorum.data.arrays import read_json_lines, read_npz, read_parquet
from bitquorum.data.cells import decimal_mark, is_word, mostly_numbers, readings, sample, to_number
from bitquorum.data.delimited import choose_delimiter, split_rows
from bitquorum.data.grid import Grid
from bitquorum.data.table import Table, name_key
from bitquorum.data.workbook import read_workbook
from bitquorum.errors import InputError
from bitquorum.spec import limits
from bitquorum.spec.data import DataSettings
from bitquorum.spec.schema import Schema

_ADVICE = "Save the table as CSV, JSON Lines, Parquet, xlsx or npz."
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean"}
_OTHER_FORMATS = {
    "an ARFF file": rb"(?i)(\s|%[^\n]*\n)*+@relation\s",
    "an xls or password-protected workbook": rb"\xd0\xcf\x11\xe0",
    "an ods spreadsheet": rb"PK.*opendocument\.spreadsheet",
    "a zip archive": rb"PK(\x03\x04|\x05\x06)",
    "an HDF5 or MATLAB file": rb"\x89HDF|MATLAB \d\.\d MAT-file",
    "a pickle": rb"\x80[\x02-\x05]|\([dl]p\d+\n|c[\w.]+\n\w+\np0\n",
    "an SQLite database": rb"SQLite format 3",
    "a JSON array": rb"\s*\[(\s*[\[{]|[^\]]*,[^\]]*(\]\s*(\n|\Z)|\Z))",
    "an HTML or XML file": rb"\s*<([?!]|html|.*</\w+>)",
    "a PDF file": rb"%PDF-",
    "a Feather or Arrow file": rb"ARROW1\0|FEA1\0|\xff\xff\xff\xff",
    "an npy file": rb"\x93NUMPY",
    "a bz2, xz, zstd, 7z or tar archive": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|.{257}ustar[ \0]*\0",
}


def read_table(path: Path, settings: DataSettings, schema: Schema | None = None, *, keep_empty: bool = False) -> Table:
    """Read a file, or standard input for "-". With a `schema`, the settings that describe the form are only hints."""
    name = "standard input" if str(path) == "-" else path.name
    try:
        if str(path) != "-" and (path.is_dir() or not path.exists()):
            raise InputError(f"{path} {'is a folder. Name the table in it' if path.is_dir() else 'does not exist'}.")
        limits.FILE_BYTES.check(name, 0 if str(path) == "-" else path.stat().st_size)
        data = sys.stdin.buffer.read(limits.FILE_BYTES.most + 1) if str(path) == "-" else path.read_bytes()
        if table := _read_binary(name, data, settings, schema, keep_empty):
            return _finished(table, ".", settings, schema, typed=True)
        text = _open_text(name, data, settings.encoding)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    if not (head := [line for line in text.readlines(1_000_000) if line.strip()][:100]):
        raise InputError(f"{name} is empty.")
    text.seek(0)
    if re.match(r'\s*\{\s*("|\}|$)', head[0]):
        return _finished(read_json_lines(name, text), ".", settings, schema)
    delimiter, width = choose_delimiter(head, settings, schema)
    limits.check_shape(name, 1, width)
    grid = Grid(name, "line", split_rows(name, text, delimiter, width, keep_empty), width)
    return _finished(grid.table(settings.header, schema), {",": ".", ";": ","}.get(delimiter), settings, schema)


def _read_binary(name: str, data: bytes, settings: DataSettings, schema: Schema | None, keep: bool) -> Table | None:
    """Read a Parquet, npz or xlsx file, or return None for any other."""
    kind = "parquet" if data.startswith(b"PAR1\x15") else Path(name).suffix.lower()[1:].replace("xlsm", "xlsx")
    try:
        if data.startswith(b"PK\x03\x04"):
            members = {member.filename: member.file_size for member in ZipFile(io.BytesIO(data)).infolist()}
            kind = "xlsx" if "xl/workbook.xml" in members else "npz" if any(".npy" in m for m in members) else "zip"
            limits.UNPACKED_BYTES.check(name, size := sum(members.values()))
            limits.WORKBOOK_EXPANSION.check(name, size / len(data) if kind == "xlsx" else 1)
        else:
            _refuse_other_formats(name, data)
        if kind == "xlsx":
            grid = read_workbook(name, data, settings.sheet, insist=not schema, keep_empty=keep)
            return grid.table(settings.header, schema)
        return read_npz(name, data) if kind == "npz" else read_parquet(name, data) if kind == "parquet" else None
    except InputError:
        raise
    except Exception:  # These libraries pass on whatever their zip, XML and memory layers raise.
        cause = "It is damaged, or holds Python objects" if kind == "npz" else "It may be damaged"
        raise InputError(f"{name} is not a readable {kind or 'zip'} file. {cause}. {_ADVICE}") from None


def _refuse_other_formats(name: str, data: bytes) -> None:
    for kind, signature in _OTHER_FORMATS.items():
        if re.match(signature, data[:65_536].removeprefix(b"\xef\xbb\xbf"), re.DOTALL):
            raise InputError(f"{name} is {kind}, which cannot be read. {_ADVICE}")


def _open_text(name: str, data: bytes, code_page: str) -> io.TextIOWrapper:
    from bs4 import UnicodeDammit

    packed, size, lines = data.startswith(b"\x1f\x8b"), 0, 0
    stream = gzip.open(io.BytesIO(data)) if packed else io.BytesIO(data)
    # This pass keeps nothing, so that a file which expands without bound costs no memory.
    while chunk := stream.read(limits.LINE_BYTES.most + 1):
        ends = chunk.count(b"\n") or chunk.count(b"\r")
        limits.LINE_BYTES.check(name, 0 if ends else len(chunk))
        limits.ROWS.check(name, lines := lines + ends)
        (limits.UNPACKED_BYTES if packed else limits.FILE_BYTES).check(name, size := size + len(chunk))
    data = gzip.decompress(data) if packed else data
    _refuse_other_formats(name, data)
    if not data[:4].strip(b"\xef\xbb\xbf\xff\xfe"):
        raise InputError(f"{name} is empty.")
    # UTF-16 without a byte order mark would pass for UTF-8 with a zero byte after each letter.
    decoded = UnicodeDammit(data, user_encodings=["utf-16-le" if data[1:2] == b"\0" else "utf-8", code_page])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or ""
    guessed = decoded.contains_replacement_characters or not encoding.startswith(("utf-", code_page.lower()))
    if guessed or re.search(r"[\0-\x08]", text[:65_536]):
        raise InputError(f"{name} is not a table that can be read. {_ADVICE} If it is text, set data.encoding.")
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8-sig", newline="")


def _finished(
    table: Table, usual: str | None, settings: DataSettings, schema: Schema | None, typed: bool = False
) -> Table:
    """Settle the decimal mark. `usual` is the mark that goes with the file's form, and `typed` makes it certain."""
    _refuse_other_rows(table, schema)
    samples = (sample(column, 50) for column in table.cells if column.dtype == "str")
    numbers = [cell for cells in samples if not any(map(is_word, cells)) for cell in cells]
    shown, given, trained = decimal_mark(map(readings, numbers)), settings.decimal, schema and schema.decimal
    points = usual == "." and not any("," in cell for cell in numbers)
    if points and (typed or shown or not (given or trained)):
        return replace(table, decimal=".")
    if not schema:
        return replace(table, decimal=given or shown)
    return replace(table, decimal=shown or given or ("" if trained and usual and trained != usual else trained))


def _refuse_other_rows(table: Table, schema: Schema | None) -> None:
    """Refuse a last row of totals, and a first row of units, unless training knew their words."""
    known = {name_key(text) for texts in [*schema.sources.values(), schema.labels] for text in texts} if schema else ()
    first, last = table.cells[0], name_key(str(table.cells[0].iloc[-1]))
    if last.rstrip(":") in _SUMMARIES and last not in known and len(first) > 5 and first.eq(first.iloc[-1]).sum() == 1:
        raise table.cell_error(-1, 0, "starts a summary of the rows above. Remove that row.")
    top = [str(column.iloc[0]) for column in table.cells]
    if schema and table.named and all(to_number(cell) is None and name_key(cell) not in known for cell in top):
        for index, cell in enumerate(top):
            if is_word(cell) and (cell[0] in "([" or mostly_numbers(sample(table.cells[index].iloc[1:], 50))):
                raise table.cell_error(0, index, "is not a number, and its row looks like units. Remove that row.")
