"""The search within goals."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from bitquorum.fpga.estimate import estimate
from tests.conftest import SMALL
from tests.importers.graphs import save

pytestmark = pytest.mark.usefixtures("quick_teacher")
QUICK = "--set", "train.steps=200"


def report_of(cli, *arguments):
    status, out, err = cli(*arguments, "--json")
    return status, json.loads(out), err


@pytest.fixture
def unpacked(monkeypatch):
    """The estimate stands in for nextpnr's count."""
    monkeypatch.setattr("bitquorum.flow.train.packed_cells", lambda trained: estimate(trained.ensemble, "85k").cells)


def test_a_budget_is_kept_by_the_routed_core_and_an_alternative_can_be_built(cli, wine_csv):
    status, report, _ = report_of(cli, "run", wine_csv, *QUICK, "--max-luts", 130, "--max-clocks", 20)
    assert (status, report["resources"]["cells"] <= 130, report["latency"]["max_clocks"] <= 20) == (0, True, True)
    assert report["accuracy"]["test"] > 0.8
    assert report["budget"]["chosen"]["ensemble.members"] == 1
    other = report["alternatives"][-1]
    assert shlex.join(other["options"]) in cli("report", "build/wine")[1]
    built = report_of(cli, "train", wine_csv, *QUICK, *other["options"], "--out", "other")[1]
    assert built["estimate"]["cells"] == pytest.approx(other["cells"], rel=0.3)
    assert "alternatives" not in built


def test_a_core_that_packs_larger_than_its_estimate_is_made_smaller(cli, curve_csv, monkeypatch):
    monkeypatch.setattr(
        "bitquorum.flow.train.packed_cells", lambda trained: int(1.2 * estimate(trained.ensemble, "85k").cells)
    )
    monkeypatch.setattr("bitquorum.search.best._SURELY_FITS", 0)
    status, report, err = report_of(cli, "train", curve_csv, *QUICK, "--max-luts", 100, "--max-interval", 1)
    assert (status, 1.2 * report["estimate"]["cells"] < 101, "misses a goal" in err) == (0, True, True)


def test_a_score_is_reached_in_the_fewest_cells(cli, curve_csv):
    status, report, _ = report_of(cli, "train", curve_csv, *QUICK, "--max-rmse", 9)
    tried = {each["estimated_cells"]: -each["validation"]["score"] for each in report["budget"]["candidates"]}
    (chosen,) = (each for each in report["budget"]["candidates"] if each["settings"] == report["budget"]["chosen"])
    assert chosen["estimated_cells"] == min(cells for cells, rmse in tried.items() if rmse <= 9) > min(tried)
    assert (status, report["error"]["rmse"] < 10) == (0, True)


def test_a_goal_that_cannot_be_met_is_status_1_with_the_nearest_design(cli, wine_csv, unpacked):
    for _ in range(2):  # The second time, the build is up to date.
        status, report, err = report_of(cli, "run", wine_csv, *QUICK, "--max-luts", 9, "--max-interval", 1)
        assert (status, "verilog" in report) == (1, False)
        assert f"The nearest has {report['estimate']['cells']} cells (--max-luts 9)" in err
    assert "up to date" in err


def test_a_design_file_of_lanes_gives_way_to_tables_but_settings_on_the_command_line_do_not(cli, wine_csv, unpacked):
    settings = [part for key in SMALL for part in ("--set", f"{key}={SMALL[key]}") if key != "train.steps"]
    assert cli("init", wine_csv, *settings)[0] == 0
    goals = "--set", "train.steps=60", "--max-luts", 900, "--max-clocks", 50
    free = report_of(cli, "train", "wine.toml", *goals)[1]
    assert {"network.neuron": "table", "network.state_bits": None}.items() <= free["budget"]["chosen"].items()
    options = free["alternatives"][0]["options"]
    assert cli("train", "wine.toml", *goals[:2], *options, "--out", "other")[0] in (0, 1)
    tied = report_of(cli, "train", "wine.toml", *goals, "--set", "network.lanes=3", "--set", "ensemble.members=1")[1]
    assert {each["settings"]["network.neuron"] for each in tied["budget"]["candidates"]} == {"lanes"}
    assert (tied["estimate"]["cells"] <= 900, tied["latency"]["max_clocks"] <= 50) == (True, True)


def test_an_import_takes_goals_and_learns_from_its_model(cli, tmp_path):
    x = np.random.default_rng(0).normal(size=(300, 2)).round(2)
    model = LogisticRegression().fit(x, x[:, 0] > 0.5)
    save(
        tmp_path / "m.onnx",
        [
            ("Gemm", [np.c_[-model.coef_.T, model.coef_.T], np.r_[-model.intercept_, model.intercept_]], {}),
            ("Softmax", [], {}),
        ],
        ("batch", 2),
    )
    pd.DataFrame(x, columns=["a", "b"]).assign(y=model.predict(x).astype(int)).to_csv("rows.csv", index=False)
    status, report, _ = report_of(cli, "import", "m.onnx", "--data", "rows.csv", *QUICK, "--min-accuracy", 0.95)
    assert (status, report["estimate"]["cells"] < 100, report["conversion"]["agreement"] > 0.93) == (0, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--min-accuracy 95", "--min-accuracy cannot be 95: it should be a share"),
        ("--max-rmse nan", "--max-rmse cannot be nan"),
        ("--max-rmse 3", "--max-rmse is for regression"),
        ("--max-luts 900 --set network.neuron=spiking", "no size to vary"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(arguments, message, cli, wine_csv):
    status, _, err = cli("train", wine_csv, *arguments.split())
    assert (status, message in err) == (2, True)
