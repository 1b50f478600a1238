import numpy as np
import pandas as pd
import pytest

from bitquorum.data.encoding import encode, encode_table
from bitquorum.data.files.formats import table_from_arrays
from tests.data.tables import made, noise

TABLES = {
    "usual": (1000, lambda rng, rows: rng.normal(size=(rows, 10))),
    "tiny": (12, lambda rng, rows: rng.normal(size=(rows, 4))),
    "wide": (200, lambda rng, rows: rng.normal(size=(rows, 200))),
    "long tails": (500, lambda rng, rows: rng.lognormal(size=(rows, 20))),
    "sparse": (500, lambda rng, rows: rng.exponential(size=(rows, 60)) * (rng.random((rows, 60)) < 0.02)),
    "mostly missing": (500, lambda rng, rows: np.where(rng.random((rows, 20)) < 0.6, np.nan, rng.random((rows, 20)))),
}


@pytest.mark.parametrize("kind", TABLES)
def test_about_one_ordinary_row_in_a_hundred_or_fewer_is_unfamiliar(kind):
    rows, draw = TABLES[kind]
    shares = []
    for rng in map(np.random.default_rng, range(5)):
        schema = made(draw(rng, rows), hold_out=False).schema
        shares.append(encode_table(table_from_arrays(draw(rng, 2000)), schema).unfamiliar.mean())
    assert np.mean(shares) < 0.012


def test_a_far_row_is_unfamiliar_and_a_barely_clipped_one_is_not():
    schema = made(np.random.default_rng(0).random((1000, 3)), encode="host").schema
    rows = encode([[1.03, 0.5, 0.5], [1.3, 0.5, 0.5], [1.06, -0.06, 1.06], [0.5, -np.inf, 0.5]], schema)
    assert rows.out_of_range.all()
    assert rows.unfamiliar.tolist() == [False, True, True, True]


def test_neither_a_marker_nor_an_odd_recording_hides_far_rows():
    x = np.random.default_rng(0).random(2000)
    x[::20] = -9999
    x[:20] = -1
    schema = made(
        {"x": x, "z": np.where(np.arange(2000) < 20, 5, x % 1), "run_id": np.arange(2000) // 20}, hold_out=False
    ).schema
    assert encode([[2, 0.5], [-9999, 0.5]], schema).unfamiliar.tolist() == [True, False]


def test_empty_rows_and_unseen_categories_are_unfamiliar_only_under_the_rule():
    schema = made({"a": noise(90), "b": noise(90, seed=1), "c": ["p", "q", "r"] * 30}).schema
    cells = [[0, 0, None], [0, None, None], [None, None, None], [0, 0, "new"]]
    table = table_from_arrays(pd.DataFrame(cells, columns=["a", "b", "c"]))
    rows, released = encode_table(table, schema), encode_table(table, schema.replaced(familiar=None))
    assert rows.unfamiliar.tolist() == [False, True, True, True]
    assert rows.out_of_range.tolist() == [False, False, True, True]
    assert not released.unfamiliar.any()
    assert released.out_of_range.tolist() == [False, False, False, True]
