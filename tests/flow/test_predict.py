"""Rows that a spiking core cannot tell from ordinary ones, since it sees only their clipped codes."""

import ctypes

import numpy as np
import pandas as pd
import pytest

from bitquorum.data.dataset import load_dataset
from bitquorum.data.encoding import encode
from bitquorum.export.description import describe
from bitquorum.flow.predict import predictions
from bitquorum.model.ensemble import Model
from bitquorum.settings.data import DataSettings
from tests.conftest import trained_build
from tests.export.firmware import Firmware

DETECTOR = {"network.neuron": "spiking", "data.target": False, "network.hidden": [8], "ensemble.members": 2}


def ordinary(rows, seed):
    """Thirty sensors, an alarm that is always 0, a supply that is always 24, and a state that is always "ok"."""
    return np.hstack([np.random.default_rng(seed).normal(size=(rows, 30)), np.tile([0, 24, 1], (rows, 1))])


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detector")
    frame = pd.DataFrame(ordinary(800, 0)[:, :-1]).add_prefix("s").assign(state="ok")
    frame.to_csv(folder / "normal.csv", index=False)
    return trained_build(folder / "normal.csv", folder / "build", DETECTOR | {"train.steps": 20}).trained


def test_a_far_sensor_or_a_changed_constant_is_novel_to_predict_and_to_firmware(detector, tmp_path):
    values = ordinary(300, 1)
    values[:10, 0], values[10:20, 30], values[20:30, 31], values[30:40, 32] = 1000, 1, 23, 0
    rows = encode(values, detector.encoding)
    answers = Model(detector.ensemble).answer(rows.words)
    shown = predictions(detector, rows, [answers])
    assert not answers.novel[:40].all()
    assert shown.novel.tolist() == [1] * 40 + answers.novel[40:].tolist()
    assert shown.novel.eq(shown.prediction == "novel").all()
    assert (shown.review >= shown.novel).all()
    firmware = Firmware(detector, tmp_path)
    pairs = zip(firmware.words(answers), values, strict=True)
    assert [firmware.call("is_novel", ctypes.c_int, *pair) for pair in pairs] == shown.novel.tolist()
    assert describe(detector)["familiar"]["novel_distance"] == detector.encoding.familiar.novel_distance


def test_the_rule_adds_no_ordinary_row_to_the_cores_share(detector):
    assert not encode(ordinary(5000, 2), detector.encoding).far.any()


def test_a_constant_may_change_in_a_table_whose_ordinary_rows_often_break_one(tmp_path):
    rng = np.random.default_rng(0)
    events = np.hstack([rng.normal(size=(400, 1)), rng.random((400, 100)) < 0.003])
    pd.DataFrame(events).add_prefix("e").to_csv(tmp_path / "t.csv", index=False)
    dataset = load_dataset(DataSettings(path=str(tmp_path / "t.csv"), target=False), 0, unsupervised=True)
    is_constant = np.ptp(dataset.train.values, axis=0) == 0
    assert dataset.test.values[:, is_constant].any()
    assert not dataset.test.far.any()
