"""Cores that take a sensor's own words, driven from nothing but `core.json`."""

import json

import numpy as np
import pandas as pd
import pytest

from bitquorum.data.encoding import encode, read_rows
from bitquorum.flow.predict import predictions
from bitquorum.flow.verilog import write_verilog
from bitquorum.model.ensemble import Model
from bitquorum.settings.data import DataSettings
from bitquorum.sim import cosim
from tests.conftest import SMALL, trained_build
from tests.hdl.test_loader import simulated

TABLES = {"network.neuron": "table", "network.hidden": [16], "ensemble.members": 1, "train.steps": 300}
KINDS = {
    "lanes": SMALL,
    "tables": TABLES | {"stream.length": 8},
    "one tick": TABLES | {"stream.length": 1, "fpga.backpressure": False},
    "spiking": {"network.neuron": "spiking", "network.hidden": [8], "ensemble.members": 1, "stream.length": 8},
}
FORMATS = {"data.words": {"current": "s16", "volts": "s16.8"}}


@pytest.fixture(scope="module")
def sensors(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("sensors") / "sensors.csv"
    frame = pd.DataFrame({"current": rng.integers(-300, 301, 600), "volts": rng.uniform(1, 5, 600).round(3)})
    frame.assign(state=np.where(frame.current > 40, "high", "low")).to_csv(path, index=False)
    return path


def packed(core, row):
    """Make a row as the docs say."""
    beat = 0
    for each in core["inputs"]:
        least = -(1 << each["bits"] - 1) if each["signed"] else 0
        word = np.clip(np.floor(row[each["column"]] * each["scale"] + 0.5), least, least + (1 << each["bits"]) - 1)
        beat |= int(word) % (1 << each["bits"]) << each["lsb"]
    return beat.to_bytes(core["input_bits"] // 8, "little")


@pytest.mark.parametrize("kind", KINDS)
def test_the_core_answers_raw_words_as_predict_does_and_flags_those_far_out(kind, sensors, tmp_path):
    build = trained_build(sensors, tmp_path / "build", KINDS[kind] | FORMATS)
    write_verilog(build)
    core, trained = json.loads((build.path / "core.json").read_text()), build.trained
    assert [(each["bits"], each["scale"], "edges" in each) for each in core["inputs"]] == [
        (16, 1, False),
        (16, 256, False),
    ]
    assert "edges" not in (build.path / "core.h").read_text()

    frame = pd.DataFrame({"current": [-250, 250, 320, 1024 - 250, 32767, -32768], "volts": 3.3})
    with simulated(trained.ensemble) as simulation:
        beats = cosim.exchange(simulation, trained.ensemble, [packed(core, row) for _, row in frame.iterrows()])
    fields = {
        name: [int.from_bytes(beat, "little") >> place["lsb"] & (1 << place["bits"]) - 1 for beat in beats]
        for name, place in core["outputs"].items()
    }
    labels = [core["labels"][number] for number in fields["class"]]
    assert labels == ["low", "high", "high", "high", "high", "low"]
    assert fields["out_of_range"] == [0, 0, 0, 1, 1, 1]
    assert fields["review"][3:] == fields.get("novel", [1] * 6)[3:] == [1, 1, 1]

    frame.to_csv(tmp_path / "new.csv", index=False)
    rows = read_rows(tmp_path / "new.csv", trained.encoding, DataSettings())
    shown = predictions(trained, rows, Model(trained.ensemble).batches(rows.words))
    assert (shown.prediction.tolist(), shown.out_of_range.tolist()) == (labels, fields["out_of_range"])


def test_an_input_that_is_never_read_keeps_its_place_and_changes_nothing(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(100, size=(300, 30))).add_prefix("x")
    frame.assign(y=frame.x0 > 50).to_csv(tmp_path / "wide.csv", index=False)
    settings = TABLES | {"network.hidden": [2], "stream.length": 1, "data.words": "u12"}
    build = trained_build(tmp_path / "wide.csv", tmp_path / "build", settings)
    write_verilog(build)
    core, model = json.loads((build.path / "core.json").read_text()), Model(build.trained.ensemble)
    assert [each["lsb"] for each in core["inputs"]] == list(range(0, 360, 12))
    is_read = ~np.isin(np.arange(30), core["unread"])
    assert 1 <= is_read.sum() <= 8
    assert (build.path / "datasheet.md").read_text().count("| never |") == 30 - is_read.sum()
    words = build.held_out.words
    answers = (model.answer(each) for each in (words, np.where(is_read, words, 4095)))
    assert len({tuple(build.trained.ensemble.pack_answers(each)) for each in answers}) == 1


@pytest.mark.parametrize("encode", ["core", "host"])
def test_kept_inputs_keep_their_way(encode, sensors, tmp_path):
    first = trained_build(sensors, tmp_path / "first", SMALL | {"data.encode": encode, "train.steps": 20})
    second = trained_build(
        sensors, tmp_path / "second", SMALL | {"data.codes_from": str(first.path), "train.steps": 20, "seed": 1}
    )
    assert (second.design.data.encode, second.trained.interface) == (encode, first.trained.interface)


def test_a_novelty_detector_sees_one_far_word_among_many(tmp_path):
    pd.DataFrame(np.random.default_rng(0).normal(size=(600, 30))).add_prefix("x").to_csv(
        tmp_path / "t.csv", index=False
    )
    trained = trained_build(tmp_path / "t.csv", tmp_path / "build", KINDS["spiking"] | {"data.target": False}).trained
    rows = encode([[0] * 30, [-100] + [0] * 29], trained.encoding)
    answers = Model(trained.ensemble).answer(rows.words)
    assert answers.novel.tolist() == answers.out_of_range.tolist() == rows.far.tolist() == [0, 1]
