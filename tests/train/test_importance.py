import numpy as np
import pandas as pd
import pytest

from bitquorum.report.pages import write_page
from tests.conftest import SMALL, trained_build


def test_each_column_is_charged_the_accuracy_that_depends_on_it(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"noise": rng.random(1200), "size": rng.random(1200), "$kind$": rng.choice(list("abc"), 1200)})
    frame["label"] = (frame["size"] > 0.5) | (frame["$kind$"] == "a")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    tables = {"network.neuron": "table", "network.hidden": [8], "stream.length": 1, "train.teacher": False}
    build = trained_build(tmp_path / "rows.csv", tmp_path / "b", tables | {"ensemble.members": 1, "train.steps": 400})
    # A new size changes the label of half of the two thirds that are not "a". A new kind does so in 4/9 of a half.
    assert build.report.importance == pytest.approx({"size": 1 / 3, "$kind$": 2 / 9, "noise": 0}, abs=0.06)
    assert list(build.report.importance) == ["size", "$kind$", "noise"]
    write_page(build)
    assert "Which inputs matter" in (build.path / "report.html").read_text()


def test_a_regression_is_charged_the_rmse_that_it_gains(curve_csv, tmp_path):
    gained = trained_build(curve_csv, tmp_path / "b", SMALL | {"stream.length": 256}).report.importance
    # The target is 50 (a**2 / 25 + b), so shuffling gives errors of 41 for b, and of 21 for a.
    assert 41 > gained["b"] > 20 > gained["a"] > 0
