"""Values that come with a type are not read by the rules for text files."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from bitquorum.data.dataset import make_dataset
from bitquorum.data.encoding import encode_table, read_rows
from bitquorum.data.files.formats import table_from_arrays
from bitquorum.data.files.reader import read_table
from bitquorum.errors import InputError
from bitquorum.settings.data import DataSettings

WORDS, DIGITS, LABELS = [" a", "a", "NA", "?"], ["1", "01", "1.0", "2"], ["NA", "Male", "male"]


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    columns = {"word": WORDS, "digit": DIGITS, "code": [10, 20], "size": np.arange(99) / 4, "label": LABELS}
    return pd.DataFrame({name: rng.choice(each, 90) for name, each in columns.items()}).astype({"code": "category"})


def dataset_of(x, **settings):
    return make_dataset(table_from_arrays(x), DataSettings(**settings), 0)


def test_text_and_categories_are_kept_exactly_from_a_frame_and_from_parquet(frame, load, tmp_path):
    frame.to_parquet(path := tmp_path / "t.parquet")
    for dataset in (dataset_of(frame), load(path), load(path, test=str(path))):
        sources = {name: set(categories) for name, categories in dataset.schema.sources.items()}
        assert sources == {"word": set(WORDS), "digit": set(DIGITS), "code": {"10", "20"}, "size": set()}
        assert (set(dataset.schema.labels), dataset.reading.filled) == (set(LABELS), {})
    assert np.array(dataset.schema.labels)[dataset.test.targets].tolist() == frame.label.tolist()


def test_a_text_file_gives_a_build_from_typed_rows_the_categories_that_it_knows(frame, tmp_path):
    frame = frame.assign(word=frame.label.to_numpy()[::-1])
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    schema = dataset_of(frame).schema
    from_text, typed = read_rows(path, schema, DataSettings()), encode_table(table_from_arrays(frame), schema)
    assert np.array_equal(from_text.words, typed.words)
    assert np.array(schema.labels)[from_text.targets].tolist() == frame.label.tolist()


def test_a_build_from_a_text_file_reads_that_file_alike_once_pandas_has_loaded_it(write, load):
    cells = [[[" north", "North", " ?", "south"][k % 4], "?" if k % 7 == 0 else k % 5 / 2, k % 3] for k in range(40)]
    path = write([["site", "size", "label"], *cells])
    schema = load(path).schema
    loaded = encode_table(table_from_arrays(pd.read_csv(path)), schema)
    assert np.array_equal(loaded.values, read_rows(path, schema, DataSettings()).values)


@pytest.mark.parametrize(
    "column",
    [pd.array([1, None, 3], "Int8"), pd.array([1, None, 3], "Float32"), [Decimal(1), None, Decimal(3)], [1, "?", 3.0]],
    ids=["nullable", "nullable floats", "decimals", "mixed"],
)
def test_numbers_of_any_dtype_are_numbers(column):
    x = pd.concat([pd.DataFrame({"x": column})] * 8).assign(label=["a", "b"] * 12)
    entry = dataset_of(x).schema.inputs[0]
    assert (entry.category, entry.low, entry.high) == (None, 1, 3)


def test_settings_still_have_their_effect_on_typed_columns(frame):
    sources = dataset_of(frame, numbers=("digit",), missing=("?",)).schema.sources
    assert (sources["digit"], set(sources["word"])) == ([], {" a", "a", "NA"})


def test_a_column_of_times_is_left_out(frame):
    times = pd.to_datetime(np.random.default_rng(0).integers(10**9, size=90), unit="s")
    assert "when" in dataset_of(frame.assign(when=times), target="label").reading.left_out


def test_truth_values_are_read_as_the_numbers_that_training_took_them_for(write):
    x = pd.DataFrame({"on": [1, 0] * 10, "label": ["a", "b"] * 10})
    schema = dataset_of(x).schema
    assert encode_table(table_from_arrays(x.astype({"on": bool})[:2]), schema).values.tolist() == [[1], [0]]
    assert read_rows(write("on,label\nTrue,a\nFalse,b\n"), schema, DataSettings()).values.tolist() == [[1], [0]]


def test_a_pandas_index_in_parquet_is_the_target_only_if_it_is_named_as_that(frame, load, tmp_path):
    frame.set_axis(pd.Index(np.arange(90) % 2, name="batch")).to_parquet(path := tmp_path / "t.parquet")
    assert (load(path).schema.target, load(path, target="batch").schema.target) == ("label", "batch")


@pytest.mark.parametrize("count", [3, 25])
def test_a_one_hot_y_is_classes_and_other_columns_are_targets(count, load, tmp_path):
    x, y = np.random.default_rng(0).normal(size=(100, 2)), np.eye(count)[np.arange(100) % count]
    np.savez(path := tmp_path / "t.npz", x=x, y=y)
    assert load(path).schema.labels == tuple(map(str, range(count)))
    np.savez(path, x=x, y=y[:, :2])
    assert load(path).schema.targets == ["y1", "y2"]


@pytest.mark.parametrize("name", ["group", "groups"])
def test_an_npz_file_gives_its_groups(name, tmp_path):
    np.savez(path := tmp_path / "t.npz", x=np.eye(4), y=np.arange(4), **{name: ["NA", "NA", "a", "A"]})
    assert read_table(path, DataSettings()).groups.tolist() == ["NA", "NA", "a", "A"]
    np.savez(path, x=np.eye(4), **{name: [1, 2]})
    with pytest.raises(InputError, match="one value for each of 4 rows"):
        read_table(path, DataSettings())
