"""Tables from arrays, data frames and npz files."""

from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
import pandas as pd

from bitquorum.data.table import TEXT, Cells, Table, listing, name_key, position_name
from bitquorum.errors import InputError


def table_from_arrays(x: Any, y: Any = None) -> Table:
    """A table from a 2-D array or a data frame, with `y` as its last column."""
    return _table("the data", x, y)


def read_npz(path: Path) -> Table:
    """A table from the arrays `x` and, if it is there, `y`. Each image in `x` becomes one row."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            names = archive.files
            arrays = {name.lower(): np.asarray(archive[name]) for name in names if name.lower() in ("x", "y")}
    except (ValueError, EOFError, BadZipFile, ZlibError):
        raise InputError(
            f"{path.name} is damaged, or holds Python objects. Save arrays of numbers or text with numpy.savez."
        ) from None
    if "x" not in arrays:
        raise InputError(f'{path.name} has no array "x", only {listing(names)}. Save the rows as x, the target as y.')
    x = arrays["x"]
    if x.ndim and x.size:
        x = x.reshape(len(x), -1)
    return replace(_table(path.name, x, arrays.get("y")), decimal=".")


def _table(name: str, x: Any, y: Any) -> Table:
    if isinstance(x, pd.DataFrame):
        named = any(isinstance(column, str) for column in x.columns)
        sources = [x.iloc[:, index] for index in range(x.shape[1])]
    else:
        x = np.asarray(x)
        if x.ndim != 2:
            raise InputError(f"{name}: x must have rows and columns, but its shape is {x.shape}.")
        named = False
        sources = list(np.ascontiguousarray(x.T))
    if 0 in x.shape:
        raise InputError(f"{name} is empty: the shape of x is {x.shape}.")
    columns = [(named and str(x.columns[index]).strip()) or position_name(index) for index in range(x.shape[1])]
    if y is not None:
        target = y.name if isinstance(y, pd.Series) and isinstance(y.name, str) else "y"
        while name_key(target) in map(name_key, columns):
            target += "'"
        y = np.asarray(y)
        if y.shape not in ((len(x),), (len(x), 1)):
            raise InputError(f"{name}: y must hold one value for each of {len(x):,} rows, but its shape is {y.shape}.")
        columns.append(target)
        sources.append(y.ravel())
    cells = tuple(_cells(name, np.asarray(source)) for source in sources)
    return Table(name, tuple(columns), cells, np.arange(1, len(x) + 1), named=named, unit="row")


def _cells(name: str, values: Cells) -> Cells:
    if values.dtype.kind in "iuf":
        return values
    if values.dtype.kind in "cV":
        raise InputError(f"{name}: values of type {values.dtype} cannot be used. Give real numbers or text.")
    if values.dtype.kind == "S":
        values = np.strings.decode(values, "utf-8", "replace")
    text = np.strings.strip(values.astype(object).astype(TEXT))
    text[pd.isna(values)] = ""
    return text
