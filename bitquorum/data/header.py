"""Where a file's rows begin: after any title, and after the header if there is one."""

from dataclasses import dataclass

import numpy as np

from bitquorum.data.cells import is_word, sample, to_number
from bitquorum.data.table import Cells, Grid, name_key
from bitquorum.errors import InputError
from bitquorum.spec.schema import MISSING, Schema

_TITLE_ROWS = 50


@dataclass(frozen=True)
class Start:
    """The first row of a grid that is not a title, and whether it is a header."""

    row: int
    header: bool


def find_start(grid: Grid, header: bool | None) -> Start:
    """The start of a training table."""
    row = _after_titles(grid)
    if header is None:
        header = _is_header(grid, row)
    return Start(row if header else _after_titles(grid, keep_data=True), header)


def find_known_start(grid: Grid, schema: Schema, header: bool | None) -> Start:
    """The start of a table whose columns are known. `header` describes the training file, so it is only a hint."""
    for row in range(min(_TITLE_ROWS, len(grid.lines))):
        if _names_columns(grid.row(row), schema, header):
            return Start(row, True)
        if grid.widths[row] == len(grid.cells) and _mostly_numbers(grid.row(row)):
            break
    row = _after_titles(grid)
    cells = grid.row(row)
    columns = schema.columns if len(cells) >= len(schema.columns) else _without_target(schema)
    numeric = {entry.column for entry in schema.inputs if entry.category is None}
    expected = [cell for cell, column in zip(cells, columns, strict=False) if column in numeric]
    words = sum(is_word(cell) and cell not in (schema.missing or ()) for cell in expected)
    if 2 * words > len(expected):
        return Start(row, True)
    if header is not False and len(cells) > 4 and _counts_up(grid, row):
        if header is None:
            raise _doubt(grid, row)
        return Start(row, True)
    return Start(_after_titles(grid, keep_data=True), False)


def same_numbered_header(names: list[str], schema: Schema) -> bool:
    """Whether a header of numbers is the training table's. One name in ten may differ, as repeats are renamed."""
    return any(
        len(names) == len(columns)
        and _mostly_numbers(names)
        and sum(name_key(a) == name_key(b) for a, b in zip(names, columns, strict=True)) >= 0.9 * len(columns)
        for columns in (schema.columns, _without_target(schema))
    )


def _without_target(schema: Schema) -> tuple[str, ...]:
    return tuple(column for column in schema.columns if column != schema.target)


def _names_columns(cells: list[str], schema: Schema, header: bool | None) -> bool:
    needed = {name_key(entry.column) for entry in schema.inputs}
    found = {name_key(cell) for cell in cells} & {name_key(column) for column in schema.columns}
    if sum(map(is_word, found)) >= min(2, len(needed)) and found & needed:
        return True
    # A few small numbers in another order are more likely a row than a header.
    return same_numbered_header(cells, schema) or (needed <= found and len(needed) > (4 if header else 7))


def _mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(to_number(cell) is not None for cell in cells) > sum(map(bool, cells))


def _holds_numbers(cells: Cells) -> bool:
    return _mostly_numbers([cell for cell in sample(cells, 50) if cell not in MISSING])


def _after_titles(grid: Grid, keep_data: bool = False) -> int:
    """Skip rows that start with a word and do not span the table. With `keep_data`, stop at one that could be data."""
    width = len(grid.cells)
    spanned = sum(any(sample(column, 50)) for column in grid.cells)
    for row in range(min(_TITLE_ROWS, len(grid.lines) - 1)):
        cells = grid.row(row)
        filled = [index for index, cell in enumerate(cells) if cell]
        if not filled and (width > 1 or not keep_data):
            continue
        if width == 1 or not is_word(cells[filled[0]]):
            return row
        below = grid.cells[filled[0]][row + 1 :]
        fits = spanned <= grid.widths[row] <= width
        if keep_data and fits and not _holds_numbers(below):
            return row
        sparse = len(filled) == 1 or 2 * len(filled) <= spanned
        if fits and not sparse and not _header_follows(grid, row):
            return row
        if not fits and len(filled) > 1 and not _header_follows(grid, row, anywhere=True):
            return row
        if keep_data and not sparse:
            return row
    return min(_TITLE_ROWS, len(grid.lines) - 1)


def _header_follows(grid: Grid, row: int, anywhere: bool = False) -> bool:
    """Whether a full row of words, over at least one column of numbers, comes next (or soon, if `anywhere`)."""
    for later in range(row + 1, min(row + (_TITLE_ROWS if anywhere else 2), len(grid.lines) - 1)):
        cells = grid.row(later)
        words = sum(map(is_word, cells))
        if _mostly_numbers(cells):
            break
        # A row of units under a full header is not the header; it is reported as words among numbers.
        fuller = anywhere or words > sum(map(bool, grid.row(row)))
        numeric = [index for index, column in enumerate(grid.cells) if _holds_numbers(column[later + 1 :])]
        if fuller and numeric and 2 * sum(is_word(cells[index]) for index in numeric) > len(numeric):
            return True
    return False


def _is_header(grid: Grid, row: int) -> bool:
    words = numbers = recurring = novel = 0
    for cell, column in zip(grid.row(row), grid.cells, strict=True):
        below = column[row + 1 :]
        if _holds_numbers(below):
            words += is_word(cell)
            numbers += to_number(cell) is not None
        elif cell not in MISSING and (below == cell).any():
            recurring += 1
        elif cell not in MISSING:
            # In a column of names or notes every cell is new, so a new one proves nothing.
            texts = sample(below)
            novel += 5 * len(set(texts)) <= len(texts)
    if len(grid.lines) == row + 1:
        return not _mostly_numbers(grid.row(row))
    if words > numbers or (words and words + novel > numbers and not recurring):
        return True
    if not words and not numbers:
        return novel > recurring or not recurring
    if (words and not recurring) or (novel and not recurring) or _counts_up(grid, row):
        raise _doubt(grid, row)
    return False


def _counts_up(grid: Grid, row: int) -> bool:
    """Whether a row rises like column numbers, years or wavelengths, and the rows under it do not."""

    def rises(index: int) -> bool:
        steps = np.diff(
            [number for cell in grid.row(index) if (number := to_number(cell)) is not None and abs(number) < 1e300]
        )
        return len(steps) > 0 and bool(np.mean(steps > 0) >= 0.9 if len(steps) >= 7 else np.all(steps == 1))

    below = range(row + 1, min(row + 21, len(grid.lines)))
    if not rises(row) or 2 * sum(map(rises, below)) >= len(below):
        return False
    if len(grid.cells) >= 5:
        return True
    # So short a run is common in real rows; it stands out only if its values are foreign to their columns.
    return all(to_number(cell) is not None for cell in grid.row(row)) and any(
        cell not in sample(column[row + 1 :]) for cell, column in zip(grid.row(row), grid.cells, strict=True)
    )


def _doubt(grid: Grid, row: int) -> InputError:
    shown = ", ".join(cell[:20] for cell in grid.row(row)[:6]) + (", ..." if len(grid.cells) > 6 else "")
    return InputError(
        f"{grid.name}, {grid.unit} {grid.lines[row]} ({shown}) could be a header or a row of data. "
        "Set data.header = true if it names the columns, or data.header = false if it is data."
    )
