"""The search with no goal."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bitquorum.flow.dataset import read_dataset
from bitquorum.flow.train import fitted
from bitquorum.search.candidates import needs_search
from bitquorum.settings import design_file
from bitquorum.settings.goals import NO_GOALS
from bitquorum.train import plan
from bitquorum.train.split import split
from tests.data.tables import made

pytestmark = pytest.mark.usefixtures("quick_teacher")


def trained_on(x, y, steps):
    return fitted("rows", design_file.from_values({"train.steps": steps}), made(pd.DataFrame(x), y))


def test_three_members_answer_in_every_clock_and_the_options_build_another_design(cli, wine_csv):
    command = "train", wine_csv, "--set", "train.steps=200"
    report, summary = json.loads(cli(*command, "--json")[1]), cli(*command)[1]
    assert (len(report["accuracy"]["members"]), report["latency"]["mean_interval_clocks"]) == (3, 1)
    assert min(report["accuracy"]["members"]) > 0.8 < report["accuracy"]["test"]
    assert "fewest cells within a standard error of the best" in summary
    assert "budget" not in report
    assert cli("predict", "build/wine", wine_csv)[1].startswith(
        "prediction,agreement,spread,review,ticks,out_of_range\n"
    )
    assert cli("train", "build/wine/design.toml", "--out", "again")[0] == 0
    assert json.loads(cli("report", "again", "--json")[1])["training"]["ensemble"] == report["training"]["ensemble"]


def test_a_difference_of_two_inputs_gets_a_slant():
    rng = np.random.default_rng(0)
    inlet, drop = rng.uniform(20, 80, 250), rng.normal(0, 1, 250)
    trained, report = trained_on(np.c_[inlet, inlet - drop], np.where(drop > 0, "forward", "back"), 200)
    assert trained.ensemble.shape.slants
    assert report.accuracy.test > 0.9


def test_lanes_win_where_they_are_clearly_more_accurate(monkeypatch):
    monkeypatch.setattr("bitquorum.search.walk._SLANTS", ())
    monkeypatch.setattr("bitquorum.train.lanes.sizes._SHAPES", [{"network.hidden": (8,)}])
    x = np.random.default_rng(0).normal(size=(300, 8))
    trained, report = trained_on(x, x.sum(axis=1), 300)
    assert (trained.design.neuron, len(trained.ensemble.members)) == ("lanes", 3)
    assert "slow, but clearly more accurate" in report.training.reason
    assert {each.interval for each in report.alternatives} == {1}


def test_neither_the_rows_that_calibrate_nor_the_held_out_ones_choose_anything(wine_csv):
    design, dataset = read_dataset(design_file.load(str(wine_csv), {"train.steps": 40})[1])
    rows = dataset.train
    aside = split(plan.usual(design, dataset.schema, len(rows)), dataset.schema, rows).aside
    values = rows.values.copy()
    values[aside] = values[aside[::-1]]
    moved = replace(
        dataset, train=replace(rows, values=values).recoded(dataset.schema), test=dataset.test.take(slice(9))
    )
    (first, one), (second, other) = (fitted("wine", design, each) for each in (dataset, moved))
    assert one.validation != other.validation
    assert (first.ensemble.members, one.alternatives) == (second.ensemble.members, other.alternatives)


@pytest.mark.parametrize(
    ("settings", "is_searched"),
    [
        ({"ensemble.members": 7, "train.steps": 50}, True),
        ({"network.neuron": "table"}, True),
        ({"network.neuron": "table", "stream.length": 16}, False),
        ({"network.neuron": "lanes"}, False),
        ({"network.wiring": "layers"}, False),
        ({"stream.length": 256}, False),
        ({"ensemble.passes": 2}, False),
    ],
    ids=str,
)
def test_a_setting_of_the_network_or_the_stream_still_gives_lanes(settings, is_searched):
    design = design_file.from_values(settings)
    assert needs_search(design, NO_GOALS, 100) == is_searched
    assert design.neuron == settings.get("network.neuron", "lanes")
