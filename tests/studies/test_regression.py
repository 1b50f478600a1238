import io
import json

import numpy as np
import pandas as pd
import pytest

from bitquorum.flow.cosim import cosim
from bitquorum.model.lanes import exact
from tests.conftest import trained_build

QUICK = {"network.hidden": [12], "stream.length": 512, "train.steps": 1500}


@pytest.fixture(scope="module")
def parabola(tmp_path_factory):
    return trained_build("parabola", tmp_path_factory.mktemp("parabola"), {"ensemble.members": 30})


def predicted(cli, build, tmp_path, **columns):
    pd.DataFrame(columns).to_csv(tmp_path / "rows.csv", index=False)
    return pd.read_csv(io.StringIO(cli("predict", build.path, "rows.csv")[1]))


def test_the_median_follows_the_curve_and_the_bands_widen_away_from_the_data(parabola, cli, tmp_path):
    x = np.linspace(-2, 2, 81)
    answers, inside, outside = predicted(cli, parabola, tmp_path, x=x), abs(x) <= 1, abs(x) >= 1.5
    assert list(answers) == ["prediction", "low", "high", "p10", "p90", "min", "max", "out_of_range"]
    assert np.sqrt(np.mean((answers.prediction - x**2)[inside] ** 2)) < 0.06
    spread, band = answers["max"] - answers["min"], answers.high - answers.low
    assert spread[outside].mean() > 3 * spread[inside].mean()
    assert band[outside].mean() > 1.5 * band[inside].mean()
    assert not answers.out_of_range.any()
    assert predicted(cli, parabola, tmp_path, x=[-3, 0, 2.2]).out_of_range.tolist() == [1, 0, 1]


def test_each_member_has_its_own_graph_with_skips_and_hidden_edges_and_no_dead_neuron(parabola):
    graphs = set()
    for member in parabola.trained.ensemble.members:
        neurons = [neuron for layer in member.layers for neuron in layer.neurons]
        edges = frozenset((tap.stream, n) for n, neuron in enumerate(neurons, start=1) for tap in neuron.taps())
        assert member.live() == set(range(12))
        assert {to for _, to in edges} == set(range(1, 12))
        assert any(0 < start < to < 11 for start, to in edges)
        assert any(start < 5 and to > 7 for start, to in edges)
        assert any(
            exact.affine(layer, span.start)[1].any() for layer, span in zip(member.layers, member.spans(), strict=True)
        )
        graphs.add(edges)
    assert len(graphs) == 30


@pytest.mark.parametrize("wiring", ["layers", "random"])
def test_answers_come_in_the_users_units_with_a_band_that_covers(wiring, curve_csv, tmp_path):
    error = trained_build(curve_csv, tmp_path, QUICK | {"network.wiring": wiring}).report.error
    assert 4 < error.rmse < 7  # The noise is 5.
    assert 0.7 < error.coverage < 0.92


def test_a_regression_core_matches_and_core_json_gives_its_units(curve_csv, tmp_path):
    build = trained_build(
        curve_csv, tmp_path, QUICK | {"network.hidden": [3], "ensemble.members": 2, "stream.length": 64}
    )
    assert cosim(build, 4, "icarus").mismatches == 0
    median = json.loads((build.path / "core.json").read_text())["outputs"]["median"]
    targets = pd.read_csv(curve_csv).y
    assert median["offset"] < targets.min() - 50
    assert median["offset"] + median["scale"] * build.trained.ensemble.scores.top > targets.max() + 50


def test_study_bands_draws_three_plots_along_the_chosen_input(cli, curve_csv, build, tmp_path):
    pd.read_csv(curve_csv).rename(columns={"b": r"cost $\oops$"}).to_csv("odd.csv", index=False)
    curve = trained_build("odd.csv", tmp_path / "curve", QUICK | {"ensemble.members": 3})
    study = json.loads(cli("study", "bands", curve.path, "--along", r"COST $\oops$", "--member", 2, "--json")[1])
    assert study["trained_range"] == pytest.approx([-1, 1], abs=0.03)
    assert np.polyfit(study["x"], study["curves"]["prediction"], 1)[0] == pytest.approx(50, rel=0.2)
    assert [path.rpartition("-")[2] for path in study["plots"]] == ["bands.png", "member.png", "gallery.png"]
    assert "is a number: a, cost" in cli("study", "bands", curve.path, "--along", "c")[2]
    assert "is for regression" in cli("study", "bands", build.path)[2]
