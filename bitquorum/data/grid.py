"""The first rows of a file show where its title ends, whether it has a header, and how wide it is."""

from collections.abc import Iterator
from itertools import chain, islice, takewhile

import numpy as np
import pandas as pd
import pyarrow as pa

from bitquorum.data.cells import is_word, mostly_numbers, to_number
from bitquorum.data.table import Table, counted, listing, name_key
from bitquorum.errors import InputError
from bitquorum.spec import limits
from bitquorum.spec.schema import MISSING, Schema

Row = tuple[int, list[str]]
"""A row is its line number and its cells."""
_HEAD_ROWS, _TITLE_ROWS, _CHUNK_CELLS = 500, 50, 500_000


def _is_numbered_header(names: list[str], schema: Schema) -> bool:
    """Tell whether a header of numbers is the training table's. One name in ten may differ, as repeats are renamed."""
    columns = schema.layout(len(names))
    return len(names) == len(columns) and np.mean(np.equal(names, columns)) >= 0.9 and mostly_numbers(names)


class Grid:
    """A grid is the rows of a text file or a sheet, with any title and header still among them."""

    def __init__(self, name: str, unit: str, rows: Iterator[Row], width: int) -> None:
        self.name, self.unit, self.width, self.rest = name, unit, width, rows
        self.head = [(line, [cell.strip() for cell in row]) for line, row in islice(rows, _HEAD_ROWS)]
        if not self.head:
            raise InputError(f"{name} is empty.")
        self.rows = [(row + [""] * width)[:width] for _, row in self.head]
        self.columns = list(zip(*self.rows, strict=True))
        self.numeric = [mostly_numbers(column[1:][:: 1 + len(column) // 30]) for column in self.columns]

    def table(self, header: bool | None, schema: Schema | None) -> Table:
        """Read the whole table. With a `schema`, `header` describes the training file, so it is only a hint."""
        start = self._after_title()
        if schema:
            start, header = self._known_start(start, schema, header)
        elif header is None:
            header = self._is_header(start)
        start = start if header else next(filter(self._may_be_data, range(start)), start)
        if not (body := self.head[start + header :]):
            raise InputError(f"{self.name} has a header but no rows.")
        least = max((index + 1 for index, column in enumerate(self.columns) if any(column[start:])), default=0)
        names = self._names(start, least) if header else [""] * self.width
        cells = self._gather(chain(body, self.rest), least)
        used = [index for index, column in enumerate(cells) if names[index] or (column != "").any()] or [0]
        kept = range(used[0], used[-1] + 1)
        if schema and not header and (self.width <= len(schema.columns) or len(kept) < len(schema.columns) - 1):
            # Here an empty column is a missing value, and holds the place of those after it.
            kept = range(min(self.width, max(kept.stop, len(schema.columns))))
        title = listing(islice(filter(None, self.head[0][1]), 1))
        notes = [f"Skipped {counted(start, self.unit)} above the table, from {title}."] if start else []
        notes += [] if header else [f"{self.name} has no header, so its columns are named by position (data.header)."]
        columns = [names[index] or f"column_{position}" for position, index in enumerate(kept, 1)]
        for position in np.flatnonzero(pd.Index(columns).duplicated()):
            # A header of numbers only counts the columns, so a repeat in it is a slip and not a second meaning.
            if to_number(name := columns[position]) is not None:
                columns[position] = f"{name} (column_{position + 1})"
                notes.append(f'The header repeats "{name}"; the repeat is called "{columns[position]}".')
        named = header and not (schema and _is_numbered_header(names[kept.start : kept.stop], schema))
        return Table(self.name, tuple(columns), cells[kept.start : kept.stop], named, self.unit, notes=tuple(notes))

    def _spans(self, row: int) -> bool:
        return sum(any(column[row:]) for column in self.columns) <= len(self.head[row][1]) <= self.width

    def _after_title(self) -> int:
        """Skip rows that start with a word and are sparse, or that come before a fuller row of column names."""
        last = min(_TITLE_ROWS, len(self.head) - 1)
        for row in range(last):
            filled, spans = list(filter(None, self.head[row][1])), self._spans(row)
            if filled and (self.width == 1 or not is_word(filled[0])):
                return row
            later = takewhile(lambda cells: not mostly_numbers(cells), self.rows[row + 1 : row + 2 if spans else last])
            fuller = (cells for cells in later if not spans or sum(map(is_word, cells)) > len(filled))
            sparse = 2 * len(filled) <= max(2, sum(map(any, self.columns)))
            if not sparse and not any(2 * self._words_over_numbers(cells) > sum(self.numeric) for cells in fuller):
                return row
        return last

    def _may_be_data(self, row: int) -> bool:
        filled = [index for index, cell in enumerate(self.rows[row]) if cell]
        if not self._spans(row) or not filled:
            return len(filled) > 1 or self.width == 1
        return not self.numeric[filled[0]]

    def _words_over_numbers(self, cells: list[str]) -> int:
        return sum(numeric and is_word(cell) for cell, numeric in zip(cells, self.numeric, strict=True))

    def _is_header(self, row: int) -> bool:
        """Weigh the cells that are unlike those below them against the cells that are alike."""
        if row + 1 == len(self.rows):
            return not mostly_numbers(self.rows[row])
        words = numbers = recurring = novel = 0
        for cell, *below in (column[row:] for column in self.columns):
            if mostly_numbers(below[:: 1 + len(below) // 30]):
                words, numbers = words + is_word(cell), numbers + (to_number(cell) is not None)
            elif cell not in MISSING:
                recurring += cell in below
                # In a column of names or notes every cell is new, so a new one proves nothing.
                novel += cell not in below and 5 * len(set(below)) <= len(below)
        if words > numbers or (words and words + novel > numbers and not recurring):
            return True
        if not words and not numbers:
            return novel > recurring or not recurring
        if ((words or novel) and not recurring) or self._counts_up(row):
            raise self._doubt(row)
        return False

    def _known_start(self, start: int, schema: Schema, header: bool | None) -> tuple[int, bool]:
        needed, known = set(map(name_key, schema.sources)), set(map(name_key, schema.columns))
        enough = 4 if header else 7  # A few small numbers in another order are more likely a row than a header.
        for row, cells in enumerate(self.rows[:_TITLE_ROWS]):
            found = known.intersection(map(name_key, cells))
            by_name = found & needed and sum(map(is_word, found)) >= min(2, len(needed))
            if by_name or _is_numbered_header(cells, schema) or (needed <= found and len(needed) > enough):
                return row, True
            if self._spans(row) and mostly_numbers(cells):
                break
        numeric = {name for name, categories in schema.sources.items() if not categories}
        numbers = [c for c, name in zip(self.rows[start], schema.layout(self.width), strict=False) if name in numeric]
        if 2 * sum(is_word(cell) and cell not in (schema.missing or ()) for cell in numbers) > len(numbers):
            return start, True
        counts_up = header is not False and self.width > 4 and self._counts_up(start)
        if counts_up and header is None:
            raise self._doubt(start)
        return start, counts_up

    def _counts_up(self, row: int) -> bool:
        """Tell whether a row rises like column numbers, years or wavelengths, and the rows under it do not."""
        rises = []
        for cells in self.rows[row : row + 21]:
            steps = np.diff([number for number in map(to_number, cells) if number is not None and abs(number) < 1e300])
            rises.append(np.mean(steps > 0) >= 0.9 if len(steps) >= 7 else len(steps) > 0 and all(steps == 1))
        # A short run is common in real rows, so it stands out only if its values are foreign to their columns.
        foreign = any(column[row] not in column[row + 1 :] for column in self.columns)
        stands_out = self.width > 4 or (foreign and None not in map(to_number, self.rows[row]))
        return bool(rises[0] and 2 * sum(rises[1:]) < len(rises[1:]) and stands_out)

    def _doubt(self, row: int) -> InputError:
        return InputError(
            f"{self.name}, {self.unit} {self.head[row][0]} ({listing(self.rows[row], most=6)}) could be a header or a "
            "row of data. Set data.header = true if it names the columns, or data.header = false if it is data."
        )

    def _names(self, row: int, least: int) -> list[str]:
        line, cells = self.head[row]
        counts = all(cell == str(number) for number, cell in enumerate(self.columns[0][row + 1 :], 1))
        # R writes no name for its column of row numbers, and numpy.savetxt writes its header as a comment.
        cells = ["", *cells] if counts and len(cells) == least - 1 else [cells[0].removeprefix("# "), *cells[1:]]
        return [" ".join(name.split()) for name in self._fitted(line, cells, least)]

    def _fitted(self, line: int, cells: list[str], least: int) -> list[str]:
        """Pad or cut a row to the table's width. Only empty cells at its end may differ."""
        if len(cells) < least or any(map(str.strip, cells[self.width :])):
            raise InputError(
                f"{self.name}, {self.unit} {line} has {counted(len(cells), 'cell')} where other rows have {least}. "
                "Correct or remove it, quote cells that hold the delimiter, or set data.delimiter."
            )
        return (cells + [""] * self.width)[: self.width]

    def _gather(self, rows: Iterator[Row], least: int) -> tuple[pd.Series, ...]:
        """Pack rows into columns a chunk at a time, so that few cells are Python strings at once."""
        lines: list[int] = []
        chunks = []
        while chunk := list(islice(rows, _CHUNK_CELLS // self.width)):
            lines += [line for line, _ in chunk]
            limits.check_shape(self.name, len(lines), self.width)
            fitted = [cells if len(cells) == self.width else self._fitted(line, cells, least) for line, cells in chunk]
            flat = pa.array(fitted, pa.list_(pa.large_string())).flatten()
            chunks.append([flat.take(np.arange(column, len(flat), self.width)) for column in range(self.width)])
        index = pd.Index(lines)
        return tuple(pd.Series(pa.concat_arrays(each), index, "str").str.strip() for each in zip(*chunks, strict=True))
