import numpy as np
import pandas as pd
import pytest

from bitquorum.data.dataset import load_dataset, make_dataset
from bitquorum.data.files.formats import table_from_arrays
from bitquorum.errors import InputError
from bitquorum.settings.data import DataSettings


def fit(x, y=None, *, hold_out=False, plain=False, **settings):
    y = np.arange(len(x)) % 2 if y is None else y
    x = x if isinstance(x, pd.DataFrame) else np.reshape(x, (len(x), -1))
    return make_dataset(table_from_arrays(x, y), DataSettings(**settings), 0, hold_out=hold_out, plain=plain)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_digits_keep_their_central_pixels_and_a_quarter_of_each_class():
    digits = load_dataset(DataSettings(builtin="digits", features=50), 0)
    assert digits.train.words.shape == (1348, 50)
    assert {f"pixel_{row}_{column}" for row in range(8) for column in range(2, 6)} <= set(digits.reading.used)
    held = np.bincount(digits.test.targets)
    assert np.abs(held - (held + np.bincount(digits.train.targets)) / 4).max() <= 1


def test_the_seed_changes_the_split_but_not_the_digest():
    first, again, other = (load_dataset(DataSettings(builtin="parabola"), seed) for seed in (0, 0, 1))
    assert np.array_equal(first.test.targets, again.test.targets)
    assert not np.array_equal(first.test.targets, other.test.targets)
    assert first.reading.digest == other.reading.digest
    assert np.std(first.train.targets - first.train.values[:, 0] ** 2) == pytest.approx(0.1, abs=0.015)


def test_the_digest_follows_the_values_wherever_they_are_split(rows, write, load):
    whole = load(write(rows)).reading.digest
    test = str(write([rows[0], *rows[31:]], "test.csv"))
    assert load(write(rows[:31]), test=test, features=1).reading.digest == whole
    rows[5][0] = "0.001"
    assert load(write(rows)).reading.digest != whole


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["10", "2.0", "-1", "2"], ("-1", "2", "10")),
        (["1.000000e+00", "0.000000e+00"], ("0", "1")),
        (["01", "02", "1"], ("01", "1", "02")),
        (["None", "1", "2"], ("1", "2", "None")),
        (["yes", "Yes", "yes", "no"], ("no", "yes")),
        (["a", "A"], ("A", "a")),
        (["0.5", "1.5"], ()),
    ],
)
def test_labels_are_the_users_own_text(cells, labels, write, load):
    dataset = load(write([["x", "y"], *zip(noise(24), cells * 12, strict=False)]))
    assert dataset.schema.labels == labels
    assert dataset.schema.task == ("classify" if labels else "regress")
    assert "data.task" in dataset.reading.notes[0]


def test_a_stray_word_among_numeric_labels_is_not_a_class(write, load):
    with pytest.raises(InputError, match=r'line 22, column "y": "oops".*data\.task'):
        load(write([["x", "y"], *zip(noise(21), [0, 1] * 10 + ["oops"], strict=True)]))


def test_rows_without_a_target_are_dropped_with_a_note(rows, write, load):
    rows[3][3], rows[9][3] = "", "NA"
    reading = load(write(rows)).reading
    assert reading.rows == 38
    assert any("Dropped 2 rows" in note and "line 4" in note for note in reading.notes)
    assert "NA" in load(write(rows), missing=[]).schema.labels


def test_a_class_of_one_row_is_kept_for_training():
    dataset = fit(noise(21), ["a", "b"] * 10 + ["c"], hold_out=True)
    assert np.bincount(dataset.train.targets)[2] == 1
    assert len(dataset.test) == 5


def test_a_test_file_changes_nothing_that_is_fitted(rows, write, load):
    test = write([rows[0], [1e6, "", "Rome", "new"], [0, 1000, "Oslo", "café"]], "test.csv")
    dataset = load(write(rows), test=str(test))
    assert dataset.schema.inputs[0].high == max(float(row[0]) for row in rows[1:])
    assert dataset.test.values[0].tolist() == [1e6, np.median([int(row[1]) for row in rows[1:]]), 0, 0, 0]
    assert dataset.test.targets.tolist() == [-1, 1]
    assert any('"new"' in note for note in dataset.reading.notes)
    assert "1 missing cell" in dataset.reading.filled["Größe"]


def test_ranges_come_from_the_training_rows_alone():
    dataset = fit(noise(40, 30), hold_out=True, encode="host")
    assert [entry.high for entry in dataset.schema.inputs] == pytest.approx(dataset.train.values.max(axis=0))
    assert dataset.test.out_of_range.any()
    assert not dataset.train.out_of_range.any()


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e12, 0), (1, 1e12)])
def test_codes_do_not_depend_on_units(scale, offset):
    x = np.random.default_rng(0).permutation(64)
    assert fit(x * scale + offset, plain=True, encode="host").train.words[:, 0].tolist() == x.tolist()


def test_headroom_widens_numbers_but_not_categories():
    dataset = fit(pd.DataFrame({"x": [0, 4, 8] * 4, "c": ["a", "b"] * 6}), noise(12))
    assert [(entry.low, entry.high) for entry in dataset.schema.inputs] == [(-2, 10), (0, 1), (0, 1)]


def test_far_outliers_do_not_squash_the_other_rows():
    x = noise(200)
    x[:2] = 1e6, -9999
    dataset = fit(x, encode="host")
    assert (dataset.schema.inputs[0].low, dataset.schema.inputs[0].high) == (x[2:].min(), x[2:].max())
    assert np.flatnonzero(dataset.train.out_of_range).tolist() == [0, 1]
    assert "2 far outliers" in dataset.reading.notes[-1]


def test_a_sparse_column_keeps_its_full_range():
    x = np.zeros(1000)
    x[:30] = [*range(1, 30), 255]
    assert fit(x).schema.inputs[0].high == 255


def test_feature_choice_sees_a_curved_relation():
    x = noise(400, 6)
    assert fit(x, x[:, 4] ** 2, features=1).reading.used == ("column_5",)


def test_columns_are_left_out_with_a_reason_unless_plain():
    frame = pd.DataFrame({"n": range(20), "note": [f"t{i}x" for i in range(20)], "k": 1, "e": None, "x": noise(20)})
    reasons = fit(frame).reading.left_out
    assert {name: reason.split()[0] for name, reason in reasons.items()} == {
        "n": "row",
        "note": "free",
        "k": "constant",
        "e": "empty",
    }
    assert fit(frame, plain=True).reading.used == ("n", "note", "x")
    assert fit(frame, numbers="n", categories="note", ignore="X").reading.used == ("n", "note")


def test_a_table_of_only_dates_and_notes_is_refused():
    frame = pd.DataFrame({"when": [f"2024-05-01 10:{i:02}" for i in range(40)], "note": [f"t {i}x" for i in range(40)]})
    with pytest.raises(InputError, match="no column to learn from"):
        fit(frame)


def test_typed_times_are_no_input_even_if_plain():
    frame = pd.DataFrame({"when": pd.date_range("2024-05-01", periods=40), "x": noise(40)})
    assert fit(frame, plain=True).reading.used == ("x",)


def test_a_count_that_is_the_only_input_is_kept():
    assert fit(pd.DataFrame({"x": range(20)}), noise(20)).reading.used == ("x",)


def test_a_number_can_be_declared_missing():
    dataset = fit([1, 2, 3, -999] * 3, missing=[-999])
    assert dataset.train.values[:4, 0].tolist() == [1, 2, 3, 2]


def test_plain_accepts_two_rows():
    dataset = fit([1.0, 2.0], plain=True)
    assert (dataset.train.words.tolist(), dataset.test.words.shape) == ([[1], [2]], (0, 1))


def test_a_target_is_given_by_number_where_there_is_no_header(rows, write, load):
    assert load(write([row[::-1] for row in rows[1:]]), target=1).schema.labels[1] == "café"


@pytest.mark.parametrize(
    ("x", "y", "settings", "message"),
    [
        (noise(20), ["a"] * 20, {}, "only one class"),
        (noise(4), [0, 1] * 2, {}, "only 4 rows"),
        (noise(200), np.arange(200) % 65, {"task": "classify"}, "65 classes, and the limit is 64"),
        (noise(10, 1025), None, {}, r"1,025 inputs.*data\.features"),
        (np.ones(20), None, {}, "no column to learn from"),
        (noise(20), ["a", "b"] * 10, {"task": "regress"}, '"a" is not a number'),
        (pd.DataFrame({"weight": noise(20)}), None, {"target": "wieght"}, 'Did you mean "weight"'),
        (pd.DataFrame(noise(20, 2), columns=["a", "a"]), None, {}, 'columns 1 and 2 are both named "a"'),
        (pd.DataFrame({"m": [f"{i}.5 kg" for i in range(20)]}), None, {}, "Remove the units"),
        (pd.DataFrame({"m": ["unknown"] * 15 + [1, 2, 3, 4, 5]}), None, {}, '"unknown" is not a number'),
        ([np.inf, *noise(19)], None, {}, "row 1.*not a finite number"),
    ],
)
def test_an_unusable_table_gets_one_message(x, y, settings, message):
    with pytest.raises(InputError, match=message):
        fit(x, y, **settings)


def test_identifiers_that_mix_numbers_and_codes_are_left_out():
    orders = [f"AB {7919 * i}" if i % 4 == 0 else str(7919 * i) for i in range(40)]
    assert "identifiers" in fit(pd.DataFrame({"x": noise(40), "order": orders})).reading.left_out["order"]


def test_a_test_file_with_none_of_the_training_labels_is_refused(rows, write, load):
    test = write([rows[0], *([*row[:3], row[3] + "."] for row in rows[1:])], "test.csv")
    with pytest.raises(InputError, match=r'test\.csv: none of the labels.*"café\.".*"café"'):
        load(write(rows), test=str(test))


def test_the_columns_as_read_are_kept_only_if_plain():
    assert fit([1, np.nan, 3, 8] * 3).frames == ()
    np.testing.assert_equal(fit([1, np.nan, 3, 8], plain=True).frames[0]["column_1"].to_numpy(), [1, np.nan, 3, 8])
