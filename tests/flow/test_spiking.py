"""Builds of spiking neurons, from a table with few labels or none to a board that learns."""

import ctypes
import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

import bitquorum
from bitquorum.boards.driver import Driver
from bitquorum.flow import places
from bitquorum.flow.buses import cosim_bus
from bitquorum.flow.spiking import learning
from bitquorum.flow.store.build import Build
from bitquorum.flow.train import training_rows
from bitquorum.flow.update import update
from bitquorum.flow.verilog import write_verilog
from bitquorum.model.ensemble import Model
from bitquorum.model.spiking.learning import answer_and_learn
from bitquorum.report.pages import write_page
from bitquorum.sim.runner import Circuit, compiled
from bitquorum.sim.script import PORTS
from bitquorum.sim.simulators import simulator
from bitquorum.sim.spiking.learning import check_learning
from bitquorum.sim.virtual_board import virtual_port
from tests.boards.test_driver import Faulty
from tests.conftest import trained_build
from tests.export.firmware import Firmware

SMALL = {"network.neuron": "spiking", "network.hidden": [6], "ensemble.members": 2, "stream.length": 4}
ARGUMENTS = [part for key, value in SMALL.items() for part in ("--set", f"{key}={value}")]


def clusters(rows, seed=0):
    rng, classes = np.random.default_rng(seed), np.arange(rows) % 3
    values = rng.normal(size=(rows, 8)) + 3 * np.random.default_rng(1).choice([-1, 1], (3, 8))[classes]
    return pd.DataFrame(values.round(2), columns=list("abcdefgh")).assign(label=np.array(list("xyz"))[classes])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spiking")
    clusters(600).to_csv(folder / "rows.csv", index=False)
    clusters(6, seed=5).to_csv(folder / "few.csv", index=False)
    write_verilog(trained_build(folder / "rows.csv", folder / "old", SMALL))
    return folder


@pytest.fixture
def old(folder, cli, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    return Build.open(tmp_path / "old")


@pytest.fixture(scope="module")
def board(folder):
    with places.virtual_board(Build.open(folder / "old"), "verilator") as simulation:
        yield simulation


def table(out):
    return pd.read_csv(io.StringIO(out))


def test_labels_only_name_the_neurons_so_a_few_are_enough(cli, tmp_path):
    rows = clusters(600)
    clusters(300, seed=2).to_csv("test.csv", index=False)
    rows.assign(label=rows.label.where(rows.index < 15)).to_csv("few.csv", index=False)
    status, out, _ = cli("train", "few.csv", *ARGUMENTS, "--set", "data.test=test.csv")
    assert (status, "15 of 600 rows have a label" in out) == (0, True)
    assert Build.open(tmp_path / "build" / "few").report.accuracy.test > 0.95
    report = json.loads(cli("train", "few.csv", *ARGUMENTS, "--out", "split", "--json")[1])
    assert (report["data"]["rows"], report["data"]["held_out_rows"] < 15, report["accuracy"]["test"]) == (600, True, 1)


def test_the_weights_do_not_depend_on_the_labels_and_members_organise_differently(old, tmp_path):
    rows = clusters(600)
    rows.assign(label=rows.label.map(dict(zip("xyz", "zyx", strict=True)))).to_csv("renamed.csv", index=False)
    first, second = old.trained.ensemble.members
    renamed = trained_build("renamed.csv", tmp_path / "renamed", SMALL).trained.ensemble.members[0]
    assert renamed.weights == first.weights != second.weights
    assert renamed.names == tuple(2 - name for name in first.names)


@pytest.mark.parametrize("header", [True, False])
def test_with_no_labels_the_core_flags_what_it_has_not_seen(header, cli, tmp_path):
    rows = clusters(3000).drop(columns="label").rename(columns={"a": "novelty"})
    rows[:2000].to_csv("plain.csv", index=False, header=header)
    pd.concat([rows[2000:], -rows[:100].abs() * [1, -1, 1, -1, 1, -1, 1, -1]]).to_csv(
        "new.csv", index=False, header=header
    )
    settings = "--set", "stream.length=8", "--set", "data.target=false", "--set", "data.encode=host"
    status, out, _ = cli("train", "plain.csv", *ARGUMENTS, *settings, "--out", "build")
    assert (status, "Accuracy" in out, "flagged as novel (set to 5%)" in out) == (0, False, True)
    shown = table(cli("predict", "build", "new.csv")[1])
    assert (shown.novel[:1000].mean() < 0.08, shown.novel[:1000].mean() > 0.02, shown.novel[1000:].mean() > 0.9) == (
        True,
    ) * 3
    assert ((shown.prediction == "novel") == shown.novel).all()
    assert (shown.review >= shown.novel).all()
    assert cli("update", "build", "plain.csv", "--out", "again")[0] == 0
    assert cli("study", "faults", "build")[0] == 2
    write_page(Build.open(tmp_path / "build"))
    assert "Learned weights" in (tmp_path / "build" / "report.html").read_text()


def test_model_core_and_board_learn_alike_and_read_back_into_equal_builds(old, cli, tmp_path):
    outputs = {
        on: cli(
            "predict", "old", "few.csv", "--learn", "--on", on, "--out", on, *(["--check"] if on != "model" else [])
        )
        for on in ("model", "rtl", "virtual-board")
    }
    assert {(status, out) for status, out, _ in outputs.values()} == {(0, outputs["model"][1])}
    (identity,) = {Build.open(tmp_path / on).trained.identity for on in outputs}
    assert identity != old.trained.identity == Build.open(old.path).trained.identity
    assert cli("cosim", "rtl", "--sim", "icarus")[0] == 0
    status, _, error = cli("predict", "old", "few.csv", "--learn", "--out", "rtl")
    assert (status, "already holds a build" in error) == (2, True)


def test_held_out_rows_that_were_learned_no_longer_count(old, cli, tmp_path):
    clusters(600)[:300].to_csv("half.csv", index=False)
    cli("predict", "old", "half.csv", "--learn", "--out", "new")
    assert 50 < Build.open(tmp_path / "new").report.data.held_out_rows < 100 < old.report.data.held_out_rows


@pytest.mark.parametrize(("direction", "at"), [("out", 20), ("in", 40), ("in", 90)])
def test_a_row_that_is_sent_again_is_learned_once(direction, at, board, old):
    ensemble, batch = old.trained.ensemble, learning.Batch(old.held_out.words[:4], learn=True)
    with virtual_port(board) as port:
        driver = Driver(Faulty(port, direction, at, lambda byte: bytes([byte ^ 4])), old.trained)
        answers, after = batch.on_core(ensemble, driver.exchange, read_back=True)
        assert driver.resent == 1
        batch.check(ensemble, answers, after)
        # A new host finds what the first one left.
        assert learning.held_by(Driver(port, old.trained).exchange, ensemble, whole=True) == after != ensemble


def test_from_random_weights_two_thousand_rows_in_the_circuit_raise_the_accuracy(cli, tmp_path):
    digits = load_digits(as_frame=True).frame
    digits[digits.target < 4].to_csv("digits.csv", index=False)
    settings = {"network.hidden": [12], "ensemble.members": 1, "train.steps": 0, "data.features": 16}
    build = trained_build("digits.csv", tmp_path / "random", SMALL | settings)
    write_verilog(build)
    ensemble, codes = build.trained.ensemble, training_rows(build).recoded(build.trained.encoding).words
    rows = codes[np.random.default_rng(0).integers(len(codes), size=2000)]
    circuit = Circuit("bitquorum_core", {"core.v": build.inputs.core}, PORTS)
    with compiled(circuit, simulator("verilator")) as simulation:
        assert check_learning(simulation, ensemble, rows).mismatches == []
    learned = learning.save(build, answer_and_learn(ensemble, rows)[1], rows, tmp_path / "learned")
    named = update(learned, "digits.csv", {"train.steps": 0}, tmp_path / "named")
    assert named.trained.ensemble.members[0].weights == learned.trained.ensemble.members[0].weights
    assert named.report.accuracy.test > build.report.accuracy.test + 0.15


def test_firmware_marks_a_row_for_learning_and_reads_the_flag(old, tmp_path):
    ensemble, firmware = old.trained.ensemble, Firmware(old.trained, tmp_path)
    values = np.concatenate([clusters(20).iloc[:, :8], np.zeros((1, 8))])
    assert firmware.encode(values) == firmware.host(values)
    row, codes = np.zeros(4, "<u4"), np.zeros((1, 8), np.uint16)
    firmware.call("learn", None, row)
    assert int.from_bytes(row, "little") == int.from_bytes(ensemble.pack_rows(codes, learn=1)[0], "little")
    answers = Model(ensemble).answer(np.concatenate([old.held_out.words[:20], codes]))
    assert [firmware.call("novel", ctypes.c_int, word) for word in firmware.words(answers)] == answers.novel.tolist()
    assert 0 < answers.novel.mean() < 1


def test_the_other_steps_take_spiking_neurons(old, cli, few_trials):
    assert cosim_bus(old, "wishbone", 4, "icarus").mismatches == 0
    for study in ("weights", "noise", "faults", "confidence"):
        assert cli("study", study, "old")[0] == 0
    status, out, _ = cli("synth", "old", "--json")
    report = json.loads(out)
    assert (status, report["resources"]["brams"]) == (0, report["estimate"]["brams"])
    model = bitquorum.load("old")
    assert "novel" in model.predict_table(clusters(5))
    assert model.streams(clusters(1).iloc[:, :8]).inputs.shape == (8, 4)
    assert model.component().learning.shape().size == 7


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--set ensemble.passes=2", "ensemble.passes does not work"),
        ("--set network.hidden=[4,4]", "one layer"),
        ("--set network.fan_in=3", "reads every input"),
        ("--set network.dropout=0.5", "for lane neurons"),
        ("--target a", "is for classes"),
        ("--max-luts 900", "no size to vary"),
        ("--set data.target=false --set data.features=2", "ranks columns by their target"),
        ("--set data.target=false --set ensemble.combine=vote", "novelty detector"),
    ],
)
def test_what_has_no_meaning_for_them_is_refused_by_name(more, message, old, cli):
    status, _, error = cli("run", "rows.csv", *ARGUMENTS, *more.split())
    assert (status, message in error) == (2, True)


def test_other_neurons_cannot_learn(build, wine_csv, cli):
    status, _, error = cli("predict", build.path, wine_csv, "--learn")
    assert (status, "spiking" in error) == (2, True)
