"""Reading users' tables, and encoding their rows as the core's input codes."""

from bitquorum.data.arrays import table_from_arrays
from bitquorum.data.dataset import Dataset, load_dataset, make_dataset
from bitquorum.data.matching import encode_table, read_rows
from bitquorum.data.reader import read_table
from bitquorum.data.rows import Rows, decode, encode
from bitquorum.data.table import Table

__all__ = [
    "Dataset",
    "Rows",
    "Table",
    "decode",
    "encode",
    "encode_table",
    "load_dataset",
    "make_dataset",
    "read_rows",
    "read_table",
    "table_from_arrays",
]
