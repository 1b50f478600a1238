import shutil

import numpy as np
import pandas as pd
import pytest

import bitquorum
from bitquorum.errors import InputError
from bitquorum.flow.store.build import Build
from tests.conftest import trained_build
from tests.flow.test_released_formats import STORED

DETECTOR = {"network.neuron": "spiking", "network.hidden": [4], "ensemble.members": 2, "train.steps": 5}


@pytest.fixture
def normal_csv(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["novelty", "b"])
    rows.to_csv(tmp_path / "normal.csv", index=False)
    return tmp_path / "normal.csv"


@pytest.mark.parametrize(
    "said", [{"data.target": False}, {"data.task": "novelty"}, {"data.target": False, "data.task": "classify"}]
)
def test_a_detector_has_the_users_columns_and_no_target(said, normal_csv, tmp_path):
    build = trained_build(normal_csv, tmp_path / "build", DETECTOR | said)
    assert (build.trained.encoding.columns, build.trained.encoding.targets) == (("novelty", "b"), [])
    assert (build.report.data.task, build.report.quality) == ("novelty", None)
    assert bitquorum.load(build.path).predict(pd.DataFrame({"novelty": [0, 9], "b": [0, -9]})).tolist() == [
        "familiar",
        "novel",
    ]
    again = trained_build(build.path / "design.toml", tmp_path / "again", {})
    assert again.trained.identity == build.trained.identity


@pytest.mark.parametrize("said", [DETECTOR | {"data.target": "b"}, {}])
def test_the_task_is_refused_with_a_target_or_with_neurons_that_need_one(said, normal_csv, tmp_path):
    with pytest.raises(InputError, match="novelty detector has no data"):
        trained_build(normal_csv, tmp_path / "build", said | {"data.task": "novelty"})


def test_the_design_that_init_writes_for_a_detector_trains(normal_csv, cli):
    settings = [part for key, value in DETECTOR.items() for part in ("--set", f"{key}={value}")]
    assert cli("init", normal_csv, "--set", "data.target=false", *settings)[0] == 0
    assert cli("train", "normal.toml")[0] == 0


def test_a_detector_of_format_2_loses_its_made_up_column_and_can_be_updated(cli, tmp_path):
    build = Build.open(shutil.copytree(STORED / "format-2/novelty", tmp_path / "old"))
    assert build.trained.encoding.columns == tuple(pd.read_csv(STORED / "format-2/novelty.rows.csv"))
    assert cli("update", build.path, STORED / "format-2/novelty.rows.csv", "--out", "new")[0] == 0
