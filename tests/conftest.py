import gc
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from sklearn.datasets import load_wine

from bitquorum import progress
from bitquorum.cli import main
from bitquorum.flow.store.build import Build
from bitquorum.flow.train import train
from bitquorum.flow.verilog import write_verilog
from bitquorum.settings import design_file
from bitquorum.teachers import blend

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SMALL = {
    "network.hidden": [6],
    "network.fan_in": [4, 6],
    "network.lanes": 3,
    "ensemble.members": 2,
    "stream.length": 32,
}
SMALL |= {
    "data.bits": 4,
    "train.steps": 300,
    "train.input_noise": 0.4,
    "stream.source": "lfsr",
    "network.state_bits": 3,
}
SMALL_ARGUMENTS = [part for key, value in SMALL.items() for part in ("--set", f"{key}={value}")]


def pytest_collection_finish():
    """Keep the garbage collector from searching all the imported libraries again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def wine_csv(tmp_path_factory):
    wine, path = load_wine(as_frame=True), tmp_path_factory.mktemp("data") / "wine.csv"
    wine.data.assign(grape=np.array(["barolo", "grignolino", "barbera"])[wine.target]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def curve_csv(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("data") / "curve.csv"
    x = rng.uniform(-1, 1, (600, 2))
    pd.DataFrame(
        {"a": 5 * x[:, 0], "b": x[:, 1], "y": 1000 + 50 * (x[:, 0] ** 2 + x[:, 1] + rng.normal(0, 0.1, 600))}
    ).to_csv(path, index=False)
    return path


def trained_build(source, out, changes):
    return train(*design_file.load(str(source), changes), out)


@pytest.fixture(scope="session")
def small_build(wine_csv, tmp_path_factory):
    build = trained_build(wine_csv, tmp_path_factory.mktemp("build") / "wine", SMALL)
    write_verilog(build)
    return build


@pytest.fixture
def build(small_build, tmp_path):
    """A small trained build with its Verilog. It is a copy in a folder with a space, far from its data file."""
    return Build.open(shutil.copytree(small_build.path, tmp_path / "my builds" / "wine"))


@pytest.fixture
def few_wines(wine_csv, tmp_path):
    """Every sixth row, for commands that simulate each one."""
    pd.read_csv(wine_csv)[::6].to_csv(tmp_path / "few.csv", index=False)
    return tmp_path / "few.csv"


@pytest.fixture
def few_trials(monkeypatch):
    """Short studies, for tests that do not judge their figures."""
    monkeypatch.setattr("bitquorum.studies.noise._RUNS", 40)
    monkeypatch.setattr("bitquorum.studies.confidence._RETRAINING_STEPS", 100)


@pytest.fixture
def quick_teacher(monkeypatch):
    """A few extra trees and a linear model, which answer fewer rows."""
    models = blend._models

    def quick(*sizes):
        _, trees, linear, *_ = models(*sizes)
        return [blend._Model(trees.estimator.set_params(n_estimators=12), False), linear]

    monkeypatch.setattr(blend, "_models", quick)
    monkeypatch.setattr("bitquorum.train.teaching.teacher._MADE_ROWS", 3000)


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs a command in an empty folder, and returns its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(progress.console, "quiet", True)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["bitquorum", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return (ended.value.code, *capsys.readouterr())

    return run
