import numpy as np
import pytest

from bitquorum.data.dataset import load_dataset
from bitquorum.settings.data import DataSettings


@pytest.fixture
def rows():
    """A header and 40 rows of text cells."""
    rng = np.random.default_rng(0)
    sites, labels = ["Zürich", "New York", "Oslo"], ["café", 'say "a, b"', "=high", "None"]
    body = [[f"{rng.normal(3, 9):.2f}", str(rng.integers(900, 9000)), sites[i % 3], labels[i % 4]] for i in range(40)]
    return [["temp", "Größe", "site", "label"], *body]


@pytest.fixture
def write(tmp_path):
    """Save text, or rows of cells, and return the path."""

    def quote(cell, delimiter):
        return '"' + cell.replace('"', '""') + '"' if set(cell) & {'"', "\n", delimiter[0]} else cell

    def save(content, name="t.csv", delimiter=",", encoding="utf-8", end="\n"):
        if not isinstance(content, str):
            content = "".join(delimiter.join(quote(str(cell), delimiter) for cell in row) + end for row in content)
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return save


@pytest.fixture
def load():
    return lambda path, seed=0, **settings: load_dataset(DataSettings(path=str(path), **settings), seed)
