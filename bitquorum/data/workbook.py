"""Excel workbooks: from a sheet to a grid of cells."""

import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from bitquorum.data.delimited import gather
from bitquorum.data.table import Grid, listing, name_key
from bitquorum.errors import InputError

Sheet = list[list[str]]


def read_workbook(path: Path, wanted: str | None, *, insist: bool, keep_empty: bool) -> Grid:
    """Read the sheet named `wanted`. If there is none, and not `insist`, read the only one that holds a table."""
    sheets = _read_sheets(path)
    chosen = [name for name in sheets if wanted is not None and name_key(name) == name_key(wanted)]
    if wanted is not None and insist and not chosen:
        raise InputError(f'{path.name} has no sheet "{wanted}" (data.sheet). Its sheets are {listing(sheets)}.')
    filled = [name for name, rows in sheets.items() if any(map(any, rows))]
    tables = [name for name in filled if sum(sum(map(bool, row)) > 1 for row in sheets[name]) > 1]
    chosen = chosen or tables or filled
    if not chosen:
        raise InputError(f"{path.name} is empty.")
    if len(chosen) > 1:
        raise InputError(f"{path.name} has tables on the sheets {listing(chosen)}. Set data.sheet to one of them.")
    rows = sheets[chosen[0]]
    while rows and not any(rows[-1]):
        rows.pop()
    width = max([1, *map(len, rows)])
    # Only in a sheet of one column is an empty row a missing cell.
    keep_empty = keep_empty and width == 1
    numbered = ((line, row + [""] * (width - len(row))) for line, row in enumerate(rows, 1) if keep_empty or any(row))
    return replace(gather(path.name, numbered, width), unit="row", favours_point=True)


def _read_sheets(path: Path) -> dict[str, Sheet]:
    from openpyxl import load_workbook

    try:
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(path, read_only=True, data_only=True)) as results,
            closing(load_workbook(path, read_only=True)) as formulas,
        ):
            visible = [sheet for sheet in results.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _read_sheet(sheet, formulas[sheet.title]) for sheet in visible}
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"{path.name} is not a readable xlsx workbook ({error}). Save it again.") from None


def _read_sheet(results: Any, formulas: Any) -> Sheet:
    # Some writers record a wrong size, which would cut the table short.
    results.reset_dimensions()
    formulas.reset_dimensions()
    return [
        [_text(result, formula) for result, formula in zip(*pair, strict=True)]
        for pair in zip(results.iter_rows(), formulas.iter_rows(values_only=True), strict=True)
    ]


def _text(result: Any, formula: object) -> str:
    # Programs store a label such as "=high" as a formula with no result. That is not a missing cell.
    value = formula if result.value is None and result.data_type == "n" else result.value
    return "" if value is None else str(value).strip()
