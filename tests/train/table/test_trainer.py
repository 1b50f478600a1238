"""Table neurons through the commands and the estimators."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.datasets import load_wine

from bitquorum import EnsembleClassifier
from bitquorum.errors import CheckError, InputError
from bitquorum.flow.cosim import cosim
from bitquorum.flow.dataset import read_dataset
from bitquorum.flow.store.build import Build
from bitquorum.flow.verilog import write_verilog
from bitquorum.model.member import Runs
from bitquorum.model.table.member import TableMembers
from bitquorum.settings import design_file
from bitquorum.train import plan
from bitquorum.train.fit import lesson_from
from bitquorum.train.table.trainer import TableTrainer, default_input_noise, default_steps, ladder
from tests.conftest import trained_build

TABLES = {"network.neuron": "table", "network.hidden": [24], "train.steps": 300, "ensemble.members": 1}
pytestmark = pytest.mark.usefixtures("quick_teacher")


def arguments(settings):
    return [part for key, value in (TABLES | settings).items() for part in ("--set", f"{key}={value}")]


@pytest.mark.parametrize(
    "changes",
    [
        {"stream.length": 1, "train.teacher": False},
        {"train.teacher": True, "ensemble.members": 2, "ensemble.bootstrap": 0.9, "train.input_noise": 0.1},
        {"stream.length": 1, "ensemble.members": 3, "ensemble.combine": "weighted", "ensemble.scores": True},
        {"stream.length": 1, "ensemble.recall": {"barbera": 0.8}, "network.fan_in": 6},
        {"stream.length": 2, "ensemble.members": 2, "ensemble.combine": "average", "ensemble.scores": False},
        {"stream.length": 8, "stream.source": "sobol", "ensemble.passes": 2, "network.hidden": [24, 12]},
        {"stream.length": 64, "stream.early_stop": 0.1, "ensemble.members": 2},
    ],
    ids=str,
)
def test_a_trained_design_is_accurate_and_bit_exact(changes, wine_csv, tmp_path):
    build = Build.open(trained_build(wine_csv, tmp_path, TABLES | changes).path)
    assert build.report.accuracy.test >= 0.85
    assert cosim(build, 6, "icarus").mismatches == 0


def test_one_tick_gives_a_routed_core_that_answers_in_every_clock(cli, wine_csv, few_wines, tmp_path):
    status, out, _ = cli("run", wine_csv, *arguments({"stream.length": 1}), "--json")
    report, folder = json.loads(out), tmp_path / "build" / "wine"
    assert (status, report["latency"]["mean_interval_clocks"], report["cosim"]["mismatches"]) == (0, 1, 0)
    assert report["estimate"]["luts"] == pytest.approx(report["resources"]["luts"], rel=0.25)
    assert not any(name.startswith("score") for name in json.loads((folder / "core.json").read_text())["outputs"])
    on_model = cli("predict", folder, few_wines)[1]
    assert cli("predict", folder, few_wines, "--on", "rtl")[1] == on_model
    assert cli("predict", folder, few_wines, "--on", "virtual-board")[1] == on_model


@pytest.mark.parametrize("what", ["bit", "pin"])
def test_a_change_to_one_table_in_the_verilog_fails_cosim(what, wine_csv, tmp_path):
    build = trained_build(wine_csv, tmp_path, TABLES | {"stream.length": 1, "train.teacher": False})
    write_verilog(build)
    core = (tmp_path / "core.v").read_text()
    # This is a first-layer table that reads four different inputs, so that a row can reach each of its entries.
    member = build.trained.ensemble.members[0]
    bits = next(t.bits for t in member.layers[0] if len({member.comparators[pin].input for pin in t.pins}) == 4)
    found = re.search(rf"\d+'h0*{bits:x} >> {{ (\S+) , (\S+) , (\S+) , (\S+) ", core)
    pins = found.groups()
    edited = f"16'h{bits ^ 1 << 5:x} >> {{ {' , '.join(pins)} "
    if what == "pin":
        edited = f"16'h{bits:x} >> {{ {' , '.join([*pins[:3], pins[0]])} "
    (tmp_path / "core.v").write_text(core.replace(found[0], edited, 1))
    with pytest.raises(CheckError, match=r"mismatch|differ"):
        cosim(Build.open(tmp_path), 40, "icarus")


@pytest.mark.parametrize("length", [1, 8])
def test_the_studies_take_tables(length, cli, wine_csv, few_trials):
    assert cli("train", wine_csv, *arguments({"stream.length": length, "ensemble.members": 2}))[0] == 0
    assert [cli("study", kind, "build/wine")[0] for kind in ("confidence", "faults")] == [0, 0]
    status, _, err = cli("study", "noise", "build/wine")
    assert (status, "stream.length" in err) == ((2, True) if length == 1 else (0, False))
    if length == 1:
        for study in ("length", "build/wine/design.toml"), ("dropout", "build/wine"):
            assert "--set network.neuron=lanes" in cli("study", *study)[2]


def test_each_member_learns_the_probabilities_that_the_lesson_wants_of_it(wine_csv):
    settings = TABLES | {"network.hidden": [96], "ensemble.members": 2, "stream.length": 4}
    design, dataset = read_dataset(design_file.load(str(wine_csv), settings)[1])
    rows, resolved = dataset.train, plan.resolve(design, dataset.schema, len(dataset.train))
    lesson, shares = lesson_from(resolved, dataset.schema, rows), np.float32([[0.5, 0.4, 0.1], [0.5, 0.1, 0.4]])
    objective = replace(lesson.objective, wanted=shares[:, None].repeat(len(rows), axis=1))
    learned = TableTrainer().learn(resolved, replace(lesson, objective=objective), "")
    rates = TableMembers(learned.trained).scores(rows.words, Runs.of(learned.trained, 1, 4)) / 4
    np.testing.assert_allclose(softmax(learned.units[0].scale * rates, axis=2).mean(axis=0), shares, atol=0.1)


def test_the_kind_alone_is_enough():
    x, y = load_wine(return_X_y=True)
    model = EnsembleClassifier(members=1, settings={"network.neuron": "table", "train.steps": 300}).fit(x[::2], y[::2])
    assert model.score(x[1::2], y[1::2]) > 0.88
    assert (model.predict_proba(x).argmax(axis=1) == model.predict(x)).all()


@pytest.mark.parametrize("encoded", [False, True], ids=["as text", "as columns of 0 and 1"])
def test_many_categories_leave_a_number_its_bits(encoded):
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"a": rng.normal(size=900), **{k: rng.integers(20, size=900).astype(str) for k in "bcde"}})
    x[list("bcde")] = "kind " + x[list("bcde")]
    x = pd.get_dummies(x, dtype=int) if encoded else x
    settings = TABLES | {"stream.length": 1, "train.steps": 20, "train.teacher": False}
    trained = EnsembleClassifier(settings=settings).fit(x, x["a"] > 0.3).trained_
    assert (len(trained.encoding.inputs), trained.encoding.bits) == (81, 5)


def test_sharp_borders_get_less_noise_than_usual():
    x = np.random.default_rng(0).normal(size=(900, 5))
    y = np.digitize(x[:, 0] + (x[:, 1] > 0), [-0.2, 0.8])
    settings = {"network.neuron": "table", "train.steps": 200}
    model = EnsembleClassifier(members=1, length=2, settings=settings).fit(x[:300], y[:300])
    assert model.trained_.design.train.input_noise < 0.1
    assert model.score(x[300:], y[300:]) > 0.9


def test_a_sweep_trains_tables_anew_for_each_length(cli, wine_csv, tmp_path):
    status, out, _ = cli("sweep", wine_csv, *arguments({}), "--vary", "stream.length=1,4", "--json", "--jobs", 1)
    alone = trained_build(wine_csv, tmp_path / "alone", TABLES | {"stream.length": 4})
    assert status == 0
    assert json.loads(out)["points"][1]["report"]["training"]["ensemble"] == alone.trained.identity


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"network.fan_in": 7}, "pins of a table, from 2 to 6"),
        ({"network.fan_in": "all"}, "pins of a table"),
        ({"network.fan_in": [4, 4]}, "one for each layer"),
        ({"network.hidden": []}, "at least one layer"),
        ({"network.dropout": 0.25}, "network.dropout is for lane neurons"),
        ({"network.lanes": 3}, "network.lanes is for lane neurons"),
        ({"stream.length": 1, "ensemble.passes": 2}, "ensemble.passes has no use with stream.length = 1"),
        ({"network.neuron": "lanes", "stream.length": 1}, 'need network.neuron = "table"'),
    ],
    ids=str,
)
def test_settings_that_do_not_suit_tables_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        design_file.from_values(TABLES | changes)


@pytest.mark.parametrize("length", [1, 16])
@pytest.mark.parametrize("classes", [7, 2, 10])
def test_a_ladder_rises_and_keeps_to_what_the_rows_can_settle(classes, length):
    tables = ladder(5000, classes, length)
    assert len(tables) > 1
    assert tables == sorted(set(tables))
    assert tables[-1] <= 5000 // 3


def test_a_ladder_has_one_rung_when_there_are_few_rows():
    assert ladder(8, 3, 1) == [12]


def test_fewer_rows_get_more_noise_and_fewer_steps():
    assert default_input_noise(1000, 20) > default_input_noise(50_000, 20)
    assert default_steps(1000, 10) < default_steps(50_000, 10)
