"""One sheet of an Excel workbook is read as a grid of cells."""

import io
import warnings
from collections import Counter
from typing import Any

from bitquorum.data.grid import Grid
from bitquorum.data.table import listing, name_key
from bitquorum.errors import InputError
from bitquorum.spec import limits


def read_workbook(name: str, data: bytes, wanted: str | None, *, insist: bool, keep_empty: bool) -> Grid:
    """Read the sheet named `wanted`. If there is none, and not `insist`, read the only one that holds a table."""
    from openpyxl import load_workbook, utils

    with warnings.catch_warnings(action="ignore"):
        results, formulas = (load_workbook(io.BytesIO(data), read_only=True, data_only=only) for only in (True, False))
        visible = [sheet for sheet in results.worksheets if sheet.sheet_state == "visible"]
        sheets = {sheet.title: _filled_cells(name, sheet, formulas[sheet.title]) for sheet in visible}
    chosen = [title for title in sheets if wanted is not None and name_key(title) == name_key(wanted)]
    if wanted is not None and insist and not chosen:
        raise InputError(f'{name} has no sheet "{wanted}" (data.sheet). Its sheets are {listing(sheets)}.')
    tables = [title for title, rows in sheets.items() if sum(len(row) > 1 for row in rows.values()) > 1]
    if len(chosen := chosen or tables or [title for title in sheets if sheets[title]]) > 1:
        raise InputError(f"{name} has tables on the sheets {listing(chosen)}. Set data.sheet to one of them.")
    rows = sheets[chosen[0]] if chosen else {}
    counts = Counter(column for row in rows.values() for column in row)
    width = max(counts, default=1)
    if len(rows) > 5 and counts[width] == 1 and not counts[width - 1] and width not in rows[min(rows)]:
        cell = f"{utils.get_column_letter(width)}{next(line for line in rows if width in rows[line])}"
        raise InputError(f"{name}: the stray cell {cell} lies outside the table. Empty it.")
    # Only in a sheet of one column is an empty row a missing cell.
    lines = range(1, max(rows, default=0) + 1) if keep_empty and width == 1 else rows
    padded = ((line, [rows.get(line, {}).get(column + 1, "") for column in range(width)]) for line in lines)
    return Grid(name, "row", padded, width)


def _filled_cells(name: str, results: Any, formulas: Any) -> dict[int, dict[int, str]]:
    """Return the text of each filled cell, by row and then by column."""
    results.reset_dimensions()  # Some writers record a wrong size, which would cut the table short.
    formulas.reset_dimensions()
    rows: dict[int, dict[int, str]] = {}
    area = 0
    for line, (cells, sources) in enumerate(zip(results.rows, formulas.values, strict=True), 1):
        limits.SHEET_ROWS.check(name, line)
        limits.SHEET_CELLS.check(name, area := area + len(cells))
        for cell, source in zip(cells, sources, strict=True) if cells else ():
            # Programs store a label such as "=high" as a formula with no result. That is not a missing cell.
            value = source if cell.value is None and cell.data_type == "n" else cell.value
            if value is not None and (text := str(value).strip()):
                rows.setdefault(line, {})[cell.column] = text
    return rows
