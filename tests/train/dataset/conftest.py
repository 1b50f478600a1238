from tests.data.conftest import load, rows, write

__all__ = ["load", "rows", "write"]
