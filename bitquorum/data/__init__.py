"""This package reads users' tables and encodes their rows as the core's input codes."""

from bitquorum.data.dataset import Dataset, load_dataset, make_dataset
from bitquorum.data.encoding import Rows, encode, encode_table, read_rows
from bitquorum.data.formats import table_from_arrays
from bitquorum.spec.schema import decode

__all__ = [
    "Dataset",
    "Rows",
    "decode",
    "encode",
    "encode_table",
    "load_dataset",
    "make_dataset",
    "read_rows",
    "table_from_arrays",
]
