"""From a file of any accepted form to a `Table`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bitquorum.data.arrays import read_npz
from bitquorum.data.cells import decimal_mark, is_word, sample, to_number
from bitquorum.data.delimited import read_delimited
from bitquorum.data.header import Start, find_known_start, find_start
from bitquorum.data.table import Grid, Table, counted, name_key, position_name, shorten
from bitquorum.data.workbook import read_workbook
from bitquorum.errors import InputError
from bitquorum.spec.data import DataSettings
from bitquorum.spec.schema import Schema

_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean"}


def read_table(path: Path, settings: DataSettings) -> Table:
    """Read a delimited text, xlsx or npz file."""
    return read_file(path, settings, None, keep_empty=False)


def read_file(path: Path, settings: DataSettings, schema: Schema | None, *, keep_empty: bool) -> Table:
    """With a `schema` the file need not have the training file's form, so the settings are only hints."""
    suffix = path.suffix.lower()
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name the table in it.")
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if suffix == ".npz":
            return read_npz(path)
        if suffix in (".xlsx", ".xlsm"):
            grid = read_workbook(path, settings.sheet, insist=schema is None, keep_empty=keep_empty)
        else:
            grid = read_delimited(path, settings, schema, keep_empty)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None

    start = find_start(grid, settings.header) if schema is None else find_known_start(grid, schema, settings.header)
    table = _cut(grid, start, schema)
    _refuse_summary_row(table)
    samples = (sample(column, 50) for column in table.cells)
    numbers = [cell for cells in samples if not any(map(is_word, cells)) for cell in cells]
    if grid.favours_point and not any("," in cell for cell in numbers):
        return replace(table, decimal=".")
    shown = decimal_mark(numbers)
    return replace(table, decimal=(settings.decimal or shown) if schema is None else (shown or settings.decimal))


def _cut(grid: Grid, start: Start, schema: Schema | None) -> Table:
    """Split a grid into names and rows, without the empty columns that frame it."""
    first = start.row + start.header
    if first == len(grid.lines):
        raise InputError(f"{grid.name} has a header but no rows.")
    cells = [column[first:] for column in grid.cells]
    names = _names(grid, start.row) if start.header else [""] * len(cells)
    used = [index for index, column in enumerate(cells) if names[index] or column[0] or (column != "").any()]
    kept = range(used[0], used[-1] + 1) if used else range(len(cells))
    _refuse_ragged(grid, first, kept.stop)
    if schema and not start.header and (len(cells) <= len(schema.columns) or len(kept) < len(schema.columns) - 1):
        # Here an empty column is a missing value, and holds the place of those after it.
        kept = range(min(len(cells), max(kept.stop, len(schema.columns))))

    notes = []
    if start.row:
        title = shorten(next(filter(None, grid.row(0)), ""))
        notes.append(f'Skipped {counted(start.row, grid.unit)} above the table, from "{title}".')
    if not start.header:
        notes.append(f"{grid.name} has no header, so its columns are named by position (data.header).")
    if not start.header and len(kept) < len(cells):
        notes.append(f"Skipped {counted(len(cells) - len(kept), 'empty column')} at the edge of the table.")
    columns = [names[index] or position_name(position) for position, index in enumerate(kept)]
    for position, name in enumerate(columns):
        # A header of numbers only counts the columns, so a repeat in it is a slip and not a second meaning.
        if to_number(name) is not None and name in columns[:position]:
            columns[position] = f"{name} ({position_name(position)})"
            notes.append(f'The header repeats "{name}"; the repeat is called "{columns[position]}".')
    return Table(
        grid.name,
        tuple(columns),
        tuple(cells[index] for index in kept),
        grid.lines[first:],
        named=start.header,
        unit=grid.unit,
        notes=tuple(notes),
    )


def _names(grid: Grid, row: int) -> list[str]:
    names = [" ".join(name.split()) for name in grid.row(row)]
    # numpy.savetxt writes its header as a comment.
    names[0] = names[0].removeprefix("# ")
    if grid.widths[row] == len(names) - 1 and (grid.cells[-1][row + 1 :] != "").any():
        first = grid.cells[0][row + 1 :]
        # R writes no name for its column of row names.
        if (first == np.arange(1, len(first) + 1).astype(first.dtype)).all():
            return ["", *names[:-1]]
        raise _ragged(grid, row, len(names))
    if grid.widths[row] > len(names) or any(
        (column[row + 1 :] != "").any() for column in grid.cells[grid.widths[row] :]
    ):
        raise _ragged(grid, row, len(names))
    return names


def _refuse_ragged(grid: Grid, first: int, least: int) -> None:
    widths = grid.widths[first:]
    ragged = (widths < least) | (widths > len(grid.cells))
    if ragged.any():
        raise _ragged(grid, first + int(ragged.argmax()), least)


def _ragged(grid: Grid, row: int, width: int) -> InputError:
    return InputError(
        f"{grid.name}, {grid.unit} {grid.lines[row]} has {counted(int(grid.widths[row]), 'cell')} where other rows "
        f"have {width}. Correct or remove it, quote cells that hold the delimiter, or set data.delimiter."
    )


def _refuse_summary_row(table: Table) -> None:
    column = table.cells[0]
    if name_key(column[-1]).rstrip(":") in _SUMMARIES and len(table) > 5 and (column == column[-1]).sum() == 1:
        raise table.cell_error(len(table) - 1, 0, "starts a summary of the rows above. Remove that row.")
