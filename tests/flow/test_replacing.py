"""What may replace a build, and what is kept when something does."""

import shutil

import pandas as pd
import pytest
from sklearn.datasets import load_wine

import bitquorum
from bitquorum import EnsembleClassifier
from bitquorum.errors import InputError
from bitquorum.flow.store.build import Build
from tests.conftest import SMALL_ARGUMENTS
from tests.flow.test_released_formats import STORED

FORMAT_1, FORMAT_2 = STORED / "format-1", STORED / "format-2"


@pytest.fixture
def two_files(cli, wine_csv, tmp_path):
    """a/data.csv and b/data.csv hold different rows, and the first has been trained."""
    for name, rows in (("a", slice(0, None, 2)), ("b", slice(1, None, 2))):
        (tmp_path / name).mkdir()
        pd.read_csv(wine_csv)[rows].to_csv(f"{name}/data.csv", index=False)
    assert cli("train", "a/data.csv", *SMALL_ARGUMENTS)[0] == 0
    return tmp_path / "build" / "data"


def identity(folder):
    return Build.open(folder).trained.identity


@pytest.mark.parametrize("command", [["train"], ["run"], ["run", "--max-luts", 900]], ids=str)
def test_a_build_from_another_file_is_refused_before_training(command, cli, two_files):
    before = {path: path.read_bytes() for path in two_files.iterdir()}
    status, _, err = cli(*command, "b/data.csv", *SMALL_ARGUMENTS)
    assert (status, "a/data.csv" in err, "--overwrite" in err, "Training" in err) == (2, True, True, False)
    assert {path: path.read_bytes() for path in two_files.iterdir()} == before


def test_overwrite_replaces_it(cli, two_files):
    before = identity(two_files)
    assert cli("train", "b/data.csv", *SMALL_ARGUMENTS, "--overwrite")[0] == 0
    assert identity(two_files) != before


def test_the_same_file_with_new_contents_and_a_moved_file_simply_retrain(cli, two_files):
    before = identity(two_files)
    shutil.copy("b/data.csv", "a/data.csv")
    assert cli("train", "a/data.csv", *SMALL_ARGUMENTS)[0] == 0
    assert identity(two_files) != before
    assert cli("train", "b/data.csv", *SMALL_ARGUMENTS, "--set", "seed=1")[0] == 0


def test_a_sweep_of_another_file_needs_overwrite_too(cli, two_files):
    arguments = ["--vary", "seed=0", "--jobs", 1, *SMALL_ARGUMENTS]
    assert cli("sweep", "a/data.csv", *arguments)[0] == 0
    assert cli("sweep", "b/data.csv", *arguments)[0] == 2
    assert cli("sweep", "b/data.csv", *arguments, "--overwrite")[0] == 0


def test_an_estimator_replaces_another_estimators_build_but_not_a_files(two_files):
    x, y = load_wine(return_X_y=True)
    first, second = (EnsembleClassifier(members=1, hidden=[3], settings={"train.steps": 20}) for _ in range(2))
    with pytest.raises(InputError, match="overwrite=True"):
        first.fit(x, y).save(two_files)
    first.save(two_files, overwrite=True)
    assert identity(second.fit(x[::2], y[::2]).save(two_files)) == second.trained_.identity


@pytest.mark.parametrize(
    "command",
    [
        ["train", FORMAT_1 / "routed.rows.csv", *SMALL_ARGUMENTS, "--overwrite", "--out"],
        ["verilog", "--set", "fpga.baud=9600"],
        ["verilog", "--set", "fpga.top=renamed"],
        ["verilog"],
    ],
    ids=["retraining", "another baud rate", "another name", "a newer generator"],
)
def test_a_bitstream_that_goes_is_kept_in_a_build_that_still_opens(command, cli, tmp_path):
    folder = shutil.copytree(FORMAT_1 / "routed", tmp_path / "routed")
    before = Build.open(folder).report
    status, _, err = cli(*command, folder)
    assert (status, list(folder.glob("*.bit"))) == (0, [])
    assert "ulx3s-85f.bit" in err
    assert f"is kept in {folder / 'replaced-1'}" in err
    assert Build.open(folder / "replaced-1").report == before
    assert (folder / "replaced-1" / "ulx3s-85f.bit").read_bytes() == (
        FORMAT_1 / "routed" / "ulx3s-85f.bit"
    ).read_bytes()


def test_a_routed_core_is_kept_and_one_that_was_never_routed_is_not(cli, tmp_path):
    for name, copies in (("routed", 1), ("dropout", 0)):
        folder = shutil.copytree(FORMAT_1 / name, tmp_path / name, ignore=shutil.ignore_patterns("*.bit"))
        assert cli("train", FORMAT_1 / "routed.rows.csv", *SMALL_ARGUMENTS, "--overwrite", "--out", folder)[0] == 0
        kept = [path.read_bytes() for path in folder.glob("replaced-*/core.v")]
        assert kept == [(FORMAT_1 / name / "core.v").read_bytes()] * copies


SPIKING = ["--set", "network.neuron=spiking", "--set", "network.hidden=[4]", "--set", "ensemble.members=1"]


@pytest.mark.parametrize("way", ["train", "update", "save", "train over an edited report"])
def test_weights_that_were_learned_in_the_field_are_kept_in_a_build_that_still_opens(way, cli, wine_csv, tmp_path):
    folder = shutil.copytree(FORMAT_2 / "learned", tmp_path / "learned")
    before = identity(folder)
    if way == "train over an edited report":
        (folder / "report.json").write_text("{}")
    if way == "save":
        bitquorum.load(FORMAT_2 / "one-tick").save(folder, overwrite=True)
    elif way == "update":
        assert cli("update", FORMAT_2 / "learned", wine_csv, "--overwrite", "--out", folder)[0] == 0
    else:
        status, _, err = cli("train", wine_csv, *SMALL_ARGUMENTS, "--overwrite", "--out", folder)
        assert (status, f"have learned, is kept in {folder / 'replaced-1'}" in err) == (0, True)
    assert identity(folder / "replaced-1") == before != identity(folder)


def test_an_update_of_spiking_neurons_is_kept_and_those_straight_from_training_are_not(cli, wine_csv, tmp_path):
    cli("update", FORMAT_2 / "learned", wine_csv, "--out", "out")
    made = [identity(tmp_path / "out")]
    for seed in (1, 2):
        cli("train", wine_csv, *SPIKING, "--set", "train.steps=5", "--set", f"seed={seed}", "--out", "out")
        made.append(identity(tmp_path / "out"))
    assert (len(set(made)), [identity(kept) for kept in tmp_path.glob("out/replaced-*")]) == (3, made[:1])
