"""This package reads users' tables and encodes their rows as the core's input codes. It learns nothing from them."""

from bitquorum.data.encoding import Rows, encode, encode_table, read_rows
from bitquorum.data.formats import table_from_arrays
from bitquorum.spec.schema import decode

__all__ = ["Rows", "decode", "encode", "encode_table", "read_rows", "table_from_arrays"]
