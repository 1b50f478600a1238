"""Rows of text become a table, once it is known where the title ends and whether there is a header."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from bitquorum.circuit.schema import MISSING, Schema
from bitquorum.data.numbers import is_word, mostly_numbers, readings, to_number
from bitquorum.data.table import Table, name_key
from bitquorum.data.wording import counted, listing
from bitquorum.errors import InputError
from bitquorum.settings import limits
from bitquorum.settings.data import DataSettings

Row = tuple[int, list[str]]  # A row is its line number and its cells.
InBulk = Callable[[int], "pa.Table | None"]
"""A quick way to get the cells of all the lines after some number, if each of them is one plain row."""
_HEAD_ROWS = 500
_TITLE_ROWS = 50
_CHUNK_ROWS = 250


class Grid:
    """A grid is the rows of a text file or a sheet. Its first rows are the evidence for every decision about them.

    `skip` counts the lines that were passed over before `rows`. If it is given, even as 0, no title is looked for.
    """

    def __init__(self, name: str, unit: str, rows: Iterator[Row], width: int, skip: int | None = None) -> None:
        self.name = name
        self.unit = unit
        self.width = width
        self.skip = skip
        self.rest = rows
        self.head = [(line, [cell.strip() for cell in row]) for line, row in islice(rows, _HEAD_ROWS)]
        if not self.head:
            raise InputError(
                f"{name} is empty after {counted(skip, unit)} (data.skip)." if skip else f"{name} is empty."
            )
        first, *below = (row for _, row in self.head)
        if len(first) == width - 1 and all(row[0] == str(n) and row[-1] for n, row in enumerate(below, 1)):
            first.insert(0, "")  # R writes no name for its column of row numbers.
        self.rows = [(row + [""] * width)[:width] for _, row in self.head]
        self.columns = list(zip(*self.rows, strict=True))
        step = 1 + len(self.rows) // 30  # About 30 cells are judged, from the last up, but never the first.
        self.numeric = [mostly_numbers(column[:0:-step]) for column in self.columns]
        self.filled = [index for index, column in enumerate(self.columns) if any(column)] or [0]

    def after(self, skip: int) -> "Grid":
        """Return a grid of the lines after this number. It takes over this grid's unread rows."""
        rows = (row for row in chain(self.head, self.rest) if row[0] > skip)
        return Grid(self.name, self.unit, rows, self.width, skip)

    def table(self, settings: DataSettings, schema: Schema | None, in_bulk: InBulk | None = None) -> Table:
        """Read the whole table. With a `schema`, the settings describe the training file, so they are only hints."""
        header, last = settings.header, min(_TITLE_ROWS, len(self.head) - 1) if self.skip is None else 0
        start = next((row for row in range(last) if not self._is_title(row)), last)
        if schema:
            start, header = self._find_header(start, schema, header)
        header = self._is_header(start) if header is None else header
        start = start if header else next(filter(self._may_be_data, range(start)), start)
        body = self.head[start + 1 :] if header else self.head[start:]
        if not body:
            raise InputError(f"{self.name} has a header but no rows.")
        line, top = self.head[start]
        # Some instruments name columns that they never fill. Only `skip` tells such a header from a title.
        unfilled = [name for name in top[self.width :] if name] if header and self.skip is not None else []
        top = self._fitted(line, top[: self.width] if unfilled else top)
        names = [" ".join(name.split()) if header else "" for name in top]
        names[0] = names[0].removeprefix("# ")  # numpy.savetxt writes its header as a comment.
        if not schema:
            self._refuse_other_header(start, names, settings.target)
        rest = in_bulk(self.head[-1][0]) if in_bulk and len(self.head) == _HEAD_ROWS else None
        cells = self._to_columns(chain(body, self.rest)) if rest is None else self._to_columns(iter(body), rest)
        kept = self._kept_columns(names, cells, None if header else schema)
        above = start + (self.skip or 0)
        notes = [f"Skipped {counted(above, self.unit)} above the table in {self.name}."] if above else []
        if unfilled:
            notes.append(f"The header of {self.name} ends with {listing(unfilled)}, for which the rows have no cells.")
        if not header:
            notes.append(f"{self.name} has no header, so its columns are named by position (data.header).")
        columns = [name or f"column_{position}" for position, name in enumerate(names[kept], 1)]
        for index in np.flatnonzero(pd.Index(columns).duplicated()):
            # A header of numbers only counts the columns, so a repeat in it is a slip and not a second meaning.
            if readings(columns[index]):
                columns[index] += f" (column_{index + 1})"
        named = header and not (schema and _is_numbered_header(names[kept], schema))
        return Table(self.name, tuple(columns), cells[kept], named, self.unit, notes=tuple(notes))

    def _refuse_other_header(self, start: int, names: list[str], target: object) -> None:
        """Refuse to start at row `start` if the real header seems to lie above it or further down."""
        if isinstance(target, str) and is_word(target) and name_key(target) not in map(name_key, names):
            for line, cells in self.head[:start]:
                if name_key(target) in map(name_key, cells):
                    raise InputError(
                        f'{self.name}, {self.unit} {line} names "{target}", but does not line up with the rows: '
                        f"it has {counted(len(cells), 'cell')} where they have {self.width}."
                    )
        numbers = sum(self.numeric)
        for row in range(start + 1, min(_TITLE_ROWS, len(self.rows))):
            words = self._words_over_numbers(row)
            if not words:
                break
            # The row just under the header may hold units, which get a message of their own.
            if row > start + 1 and words == numbers > 1 and len(set(self.rows[row])) == self.width:
                place = f"{self.name}, {self.unit} {self.head[row][0]}"
                raise InputError(f"{place} looks like the header, below a preamble that data.skip must pass over.")

    def _kept_columns(self, names: list[str], cells: tuple[pd.Series, ...], by_position: Schema | None) -> slice:
        """Drop the empty columns at either edge, unless a schema's columns need their places for missing values."""
        used = [index for index, column in enumerate(cells) if names[index] or (column != "").any()] or [0]
        kept = slice(used[0], used[-1] + 1)
        if by_position:
            expected = len(by_position.columns)
            if self.width <= expected or len(cells[kept]) < expected - 1:
                return slice(max(kept.stop, expected))
        return kept

    def _spans(self, row: int) -> bool:
        """Tell whether a row reaches the last filled column, and is no wider than the table."""
        return self.filled[-1] < len(self.head[row][1]) <= self.width

    def _is_title(self, row: int) -> bool:
        """Tell whether a row starts with a word and does not fill the table, or is less full than the next."""
        filled = [cell for cell in self.rows[row] if cell]
        if filled and (self.width == 1 or not is_word(filled[0])):
            return False
        fuller = sum(map(is_word, self.rows[row + 1])) > len(filled) and self._words_over_numbers(row + 1) > 0
        return 2 * len(filled) <= max(2, len(self.filled)) or not self._spans(row) or fuller

    def _may_be_data(self, row: int) -> bool:
        filled = [index for index, cell in enumerate(self.rows[row]) if cell]
        if filled and self._spans(row):
            return not self.numeric[filled[0]]
        return len(filled) > 1 or self.width == 1

    def _words_over_numbers(self, row: int) -> int:
        return sum(numeric and is_word(cell) for cell, numeric in zip(self.rows[row], self.numeric, strict=True))

    def _is_header(self, row: int) -> bool:
        """Weigh the cells that are unlike those below them against the cells that are alike."""
        kinds = list(zip((column[row:] for column in self.columns), self.numeric, strict=True))
        words = self._words_over_numbers(row)
        numbers = sum(bool(readings(cells[0])) for cells, numeric in kinds if numeric)
        texts = [(cell, below) for (cell, *below), numeric in kinds if not numeric and cell not in MISSING]
        recurring = sum(cell in below for cell, below in texts)
        # In a column of names or notes every cell is new, so a new one proves nothing.
        novel = sum(cell not in below and 5 * len(set(below)) <= len(below) for cell, below in texts)
        if not words and not numbers:
            return novel > recurring or not recurring
        if words > numbers or (words and words + novel > numbers and not recurring):
            return True
        return self._settle(row, (words + novel > 0 and not recurring) or self._counts_up(row), None)

    def _find_header(self, start: int, schema: Schema, hint: bool | None) -> tuple[int, bool]:
        """Look for the names that training knew. Failing that, words where it had numbers make a header."""
        needed = set(map(name_key, schema.sources))
        known = set(map(name_key, schema.columns))
        for row, cells in enumerate(self.rows[:_TITLE_ROWS]):
            found = known.intersection(map(name_key, cells))
            by_name = found & needed and sum(map(is_word, found)) >= min(2, len(needed))
            # A few small numbers in another order are more likely a row than a header.
            by_many_numbers = needed <= found and len(needed) > (4 if hint else 7)
            if by_name or by_many_numbers or _is_numbered_header(cells, schema):
                return row, True
            if self._spans(row) and mostly_numbers(cells):
                break
        numeric = {name for name, categories in schema.sources.items() if not categories}
        numbers = [c for c, name in zip(self.rows[start], schema.layout(self.width), strict=False) if name in numeric]
        words = sum(is_word(cell) and cell not in (schema.missing or ()) for cell in numbers)
        if 2 * words > len(numbers):
            return start, True
        return start, self._settle(start, self.width > 4 and self._counts_up(start), hint)

    def _counts_up(self, row: int) -> bool:
        """Tell whether a row rises like column numbers, years or wavelengths, and the rows under it do not."""
        numbers = np.array([list(map(to_number, cells)) for cells in self.rows[row : row + 21]], dtype=float)
        steps = [np.diff(each[abs(each) < 1e300]) for each in numbers]
        rises = [np.mean(each > 0) >= 0.9 if len(each) >= 7 else len(each) > 0 and all(each == 1) for each in steps]
        # A short run is common in real rows, so it stands out only if its values are foreign to their columns.
        foreign = np.isfinite(numbers[0]).all() and any(each[row] not in each[row + 1 :] for each in self.columns)
        return bool(rises[0] and 2 * sum(rises[1:]) < len(rises[1:]) and (self.width > 4 or foreign))

    def _settle(self, row: int, doubtful: bool, header: bool | None) -> bool:
        """Tell whether a row that looks like data is a header all the same. A doubtful one needs the setting."""
        if doubtful and header is None:
            place = f"{self.name}, {self.unit} {self.head[row][0]} ({listing(self.rows[row], most=6)})"
            raise InputError(f"{place} could be a header or a row of data. Set data.header to true or false.")
        return doubtful and bool(header)

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        """Pad or cut a row to the table's width. Only empty cells at its end may differ."""
        if len(cells) <= self.filled[-1] or any(map(str.strip, cells[self.width :])):
            problem = f"{self.unit} {line} has {counted(len(cells), 'cell')} where other rows have {self.width}"
            raise InputError(f"{self.name}, {problem}. Correct it, quote its cells, or set data.delimiter.")
        return (cells + [""] * self.width)[: self.width]

    def _to_columns(self, rows: Iterator[Row], rest: "pa.Table | None" = None) -> tuple[pd.Series, ...]:
        """Pack rows into Arrow columns a chunk at a time, so that few cells are Python strings at once."""
        width = self.width
        lines: list[int] = []
        chunks = []
        while chunk := list(islice(rows, _CHUNK_ROWS)):
            lines += [line for line, _ in chunk]
            limits.check_shape(self.name, len(lines), width)
            cells = [row if len(row) == width else self._fitted(line, row) for line, row in chunk]
            flat = pa.array(cells, pa.list_(pa.large_string())).flatten()
            by_column = flat.take(np.arange(len(flat)).reshape(-1, width).T.ravel())
            chunks.append([by_column.slice(start, len(chunk)) for start in range(0, len(flat), len(chunk))])
        columns = [[compute.utf8_trim_whitespace(pa.concat_arrays(each))] for each in zip(*chunks, strict=True)]
        for own, more in zip(columns, [] if rest is None else rest.columns, strict=False):
            own += more.chunks
        index = pd.Index(np.append(lines, lines[-1] + 1 + np.arange(0 if rest is None else len(rest))))
        return tuple(pd.Series(pa.chunked_array(own), index, "str") for own in columns)


def _is_numbered_header(names: list[str], schema: Schema) -> bool:
    """Tell whether a header of numbers is the training table's. One name in ten may differ, as repeats are renamed."""
    columns = schema.layout(len(names))
    return len(names) == len(columns) and bool(np.mean(np.equal(names, columns)) >= 0.9) and mostly_numbers(names)
