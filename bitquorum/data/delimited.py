"""Delimited text is split into rows, by the delimiter that suits it best."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from bitquorum.data.cells import to_number
from bitquorum.data.grid import Row
from bitquorum.data.table import name_key
from bitquorum.errors import InputError
from bitquorum.spec.data import DataSettings
from bitquorum.spec.schema import Schema

_NO_DELIMITER = "\x1f"


def choose_delimiter(lines: list[str], settings: DataSettings, schema: Schema | None) -> tuple[str, int]:
    """Return the delimiter that splits most lines alike, and the width that it gives them."""
    if schema and len(schema.sources) == 1:
        first = lines[0].strip().strip('"')
        is_decimal = (settings.decimal or schema.decimal) == "," and to_number(first) is not None
        if is_decimal or name_key(first) in map(name_key, [*schema.sources, *schema.sources[schema.inputs[0].column]]):
            return _NO_DELIMITER, 1
    # A full tie goes to the first, because a comma or a space is the likeliest to be part of a cell.
    candidates = [settings.delimiter] if settings.delimiter and not schema else [settings.delimiter or "\t", *"\t;|, "]
    scores = {delimiter: _score(lines, delimiter) for delimiter in candidates}
    best = max(scores, key=lambda delimiter: scores[delimiter][:2])
    return (best, scores[best][2]) if scores[best][0] > 0.15 else (_NO_DELIMITER, 1)


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    lines = (line.replace("\t", " ").strip() + "\n" for line in lines) if delimiter == " " else lines
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != _NO_DELIMITER)


def _score(lines: list[str], delimiter: str) -> tuple[float, int, int]:
    """Return the share of rows that have the usual width, how many numbers they hold, and that width."""
    rows: list[list[str]] = []
    with suppress(csv.Error):  # The full read reports a broken line, with its number.
        rows.extend(_reader(lines, delimiter))
    # Weighting by width keeps a few lines of title from outvoting a short table.
    counts = Counter(len(row) for row in rows if len(row) > 1)
    width = max(counts, key=lambda width: (counts[width] * min(width, 4), width), default=1)
    alike = [row for row in rows if len(row) >= width > 1 and not any(row[width:])]
    numbers = sum(to_number(cell.strip()) is not None for row in alike for cell in row[:40])
    return len(alike) / max(1, len(rows)), numbers, width


def split_rows(name: str, lines: Iterable[str], delimiter: str, width: int, keep_empty: bool) -> Iterator[Row]:
    """Yield each row with the line that it starts on. With `keep_empty`, a row of missing cells is yielded too."""
    reader, line = _reader(lines, delimiter), 1
    waiting: list[Row] = []
    try:
        for row in reader:
            # A note may run over several lines, but a cell that swallows whole rows comes from a stray quote.
            for swallowed in (cell.splitlines()[1:] for cell in row) if reader.line_num > line and width > 1 else ():
                if swallowed and all(each.count(delimiter) >= width - 1 for each in swallowed if each):
                    raise csv.Error
            # In a file of one column, programs write a missing cell as "".
            if any(map(str.strip, row)) or (row == [""] and delimiter == _NO_DELIMITER):
                yield from [*waiting, (line, row)]
                waiting.clear()
            elif keep_empty and (len(row) > 1 or width == 1):
                waiting.append((line, [""] * width))
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"{name}, line {line}: a quote is never closed, or a cell is far too long.") from None
