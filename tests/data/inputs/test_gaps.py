"""A column whose gaps say something about the target gets an input that marks them."""

import numpy as np
import pandas as pd
import pytest

from bitquorum.circuit.schema import decode
from bitquorum.data.dataset import load_dataset
from bitquorum.data.encoding import encode, read_rows
from bitquorum.export.description import describe
from bitquorum.export.handover import datasheet
from bitquorum.settings.data import DataSettings
from tests.conftest import SMALL, trained_build
from tests.export.firmware import Firmware

ROWS = 600


@pytest.fixture
def frame():
    """Each column but `x` lacks a third of its cells, at random."""
    rng = np.random.default_rng(0)
    whole = pd.DataFrame(
        {"number": rng.normal(size=ROWS), "site": rng.choice(["a", "b"], ROWS), "ticked": "yes", "level": 5.0}
    )
    return whole.mask(rng.random(whole.shape) < 1 / 3).assign(x=rng.normal(size=ROWS))


@pytest.fixture
def saved(tmp_path):
    def save(frame):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return tmp_path / "t.csv"

    return save


def marked(schema):
    return [each.column for each in schema.inputs if each.is_missing]


@pytest.mark.parametrize("column", ["number", "site", "ticked", "level"])
@pytest.mark.parametrize("task", ["classify", "regress"])
def test_only_the_column_whose_gaps_move_the_target_gets_a_bit(column, task, frame, saved, load):
    score = frame.x + 2 * frame[column].isna()
    path = saved(frame.assign(y=score if task == "regress" else score > 1))
    dataset = load(path)
    schema, rows = dataset.schema, read_rows(path, dataset.schema, DataSettings())
    assert marked(schema) == [column]
    assert "marked by an input" in dataset.reading.filled[column]
    bit = schema.fields.index(f"{column}_is_missing")
    assert rows.words[:, bit].tolist() == frame[column].isna().tolist()
    for_host = load(path, encode="host", bits=3).schema
    assert rows.recoded(for_host).words[:, bit].tolist() == (7 * frame[column].isna()).tolist()
    assert np.array_equal(encode(decode(rows.words, schema), schema).words, rows.words)


def test_gaps_at_random_get_no_bit_and_leave_a_constant_column_out(frame, saved, load):
    dataset = load(saved(frame.assign(y=frame.x > 0.3)))
    assert marked(dataset.schema) == []
    assert dataset.reading.left_out == {"ticked": "constant", "level": "constant"}


def test_gaps_that_only_change_what_another_column_means_get_a_bit(frame, saved, load):
    assert marked(load(saved(frame.assign(y=frame.number.isna() ^ (frame.x > 0)))).schema) == ["number"]


def test_a_column_is_ranked_by_its_gaps_too(frame, saved, load):
    schema = load(saved(frame.assign(y=frame.level.isna() | (frame.x > 1))), features=1).schema
    assert [each.name for each in schema.inputs] == ["level", "level is missing"]


def test_an_empty_row_is_ordinary_if_every_column_has_a_bit(frame, saved, load):
    rows = load(saved(frame[["number"]].assign(y=frame.number.isna()))).train
    assert rows.missing.any()
    assert not (rows.unfamiliar | rows.out_of_range).any()


def test_the_core_learns_from_the_bits_and_its_files_describe_them(frame, saved, tmp_path):
    path = saved(frame.assign(y=frame.number.isna() | frame.site.isna() | frame.level.isna()))
    build = trained_build(path, tmp_path / "build", SMALL)
    trained, schema = build.trained, build.trained.encoding
    assert build.report.accuracy.test > 0.97
    assert [each["column"] for each in describe(trained)["inputs"] if each.get("is_missing")] == marked(schema)
    assert marked(schema) == ["number", "site", "level"]
    assert "site is missing" in datasheet(trained)
    again = load_dataset(DataSettings(path=str(path)), 0, kept=schema)
    assert np.array_equal(again.test.words, build.held_out.words)

    # The columns are number and its bit, the two sites and their bit, level and its bit, and x.
    nan, firmware = np.nan, Firmware(trained, tmp_path)
    given = [[nan, 1, nan, nan, 1, 5, 0, 0], [0, 0, 0, 0, 0, nan, 1, 0], [0, 1, 0, 0, 1, 5, nan, 0]]
    left_at_0 = [[nan, 0, nan, nan, 0, 5, 0, 0], [0, 0, 0, 0, 0, nan, 0, 0]]
    assert firmware.encode(given) == firmware.host(given)
    assert firmware.encode(left_at_0) == firmware.host(left_at_0) == firmware.host(given[:2])
