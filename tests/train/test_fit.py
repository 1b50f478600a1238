import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from bitquorum.data.dataset import load_dataset
from bitquorum.errors import InputError
from bitquorum.model.lanes import exact
from bitquorum.settings import design_file
from bitquorum.settings.design import Design, EnsembleSettings
from bitquorum.train import plan
from bitquorum.train.split import draw_rows, split
from tests.conftest import SMALL, trained_build


def test_the_reference_is_accurate_within_its_budgets(tmp_path):
    build = trained_build("reference", tmp_path, {})
    assert build.report.accuracy.test >= 0.97
    assert abs(build.report.accuracy.test - build.report.accuracy.ideal) < 0.01
    assert build.report.latency.max_clocks <= 300
    for member in build.trained.ensemble.members:
        for layer, span, fan_in, lanes in zip(member.layers, member.spans(), (8, 20), (3, 7), strict=True):
            weights, _ = exact.affine(layer, span.start)
            assert (weights != 0).sum(axis=1).max() <= fan_in
            assert np.abs(weights).sum(axis=1).max() <= 16 * lanes
            assert weights.min() < 0 < weights.max()


@pytest.mark.parametrize(
    "changes",
    [
        {"network.neuron": "lanes"},
        {"network.hidden": [12, 8, 8]},
        {"network.hidden": []},
        {"network.fan_in": "all"},
        {"network.wiring": "random"},
    ],
    ids=str,
)
def test_each_kind_of_network_learns(changes, wine_csv, tmp_path):
    assert trained_build(wine_csv, tmp_path, {"train.steps": 600} | changes).report.accuracy.test >= 0.93


def test_the_units_of_a_feature_do_not_matter(wine_csv, tmp_path):
    table = pd.read_csv(wine_csv)
    table.assign(proline=table.proline * 2.0**30, alcohol=table.alcohol / 2.0**30).to_csv(
        tmp_path / "scaled.csv", index=False
    )
    plain, scaled = (trained_build(path, tmp_path / path.stem, SMALL) for path in (wine_csv, tmp_path / "scaled.csv"))
    assert plain.trained.ensemble.members == scaled.trained.ensemble.members


def test_the_seed_alone_decides_the_ensemble(wine_csv, tmp_path):
    a, b, c = (trained_build(wine_csv, tmp_path / str(k), SMALL | {"seed": seed}) for k, seed in enumerate((1, 1, 2)))
    assert a.trained.identity == b.trained.identity != c.trained.identity


def test_the_first_training_after_an_install_equals_the_later_ones(tmp_path):
    script = """
from bitquorum import EnsembleClassifier, EnsembleRegressor
from sklearn.datasets import load_wine
x, y = load_wine(return_X_y=True)
settings = {"train.steps": 1000, "train.input_noise": 0.1}
models = (
    EnsembleRegressor(hidden=[32, 16], length=64, source="sobol", settings=settings),
    EnsembleClassifier(hidden=[24], members=1, settings=settings | {"network.neuron": "table"}),
)
print([model.fit(x, y).trained_.identity for model in models])
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "compiled")}
    first, later = (subprocess.check_output([sys.executable, "-c", script], env=environment) for _ in range(2))
    assert list((tmp_path / "compiled").rglob("*.nbc"))
    assert first == later


def test_held_out_rows_have_no_say_in_the_ensemble(wine_csv, tmp_path):
    table, builds = pd.read_csv(wine_csv), []
    for k, rows in enumerate((table[:20], table[-30:].assign(alcohol=99.0))):
        rows.to_csv(tmp_path / "test.csv", index=False)
        changes = {"data.test": str(tmp_path / "test.csv"), "ensemble.combine": "weighted", "stream.early_stop": 0.1}
        builds.append(trained_build(wine_csv, tmp_path / str(k), SMALL | changes))
    assert builds[0].trained.identity == builds[1].trained.identity
    assert builds[0].report.data.held_out_rows == 20


def test_validation_rows_are_not_fitted_and_every_class_is(wine_csv):
    _, design = design_file.load(str(wine_csv), {"train.validation": 0.5})
    dataset = load_dataset(design.data, 0)
    rare = dataset.train.take(
        np.concatenate([np.flatnonzero(dataset.train.targets > 0), [dataset.train.targets.argmin()]])
    )
    for seed in range(8):
        rows = split(
            plan.resolve(design_file.changed(design, {"seed": seed}), dataset.schema, len(rare)), dataset.schema, rare
        )
        assert set(rows.fitting.targets) == {0, 1, 2}
        assert len(rows.fitting) + len(rows.validation) == len(rare)
        assert not {row.tobytes() for row in rows.fitting.values} & {row.tobytes() for row in rows.validation.values}


@pytest.mark.parametrize("changes", [{}, {"network.hidden": [24, 12], "network.lanes": 5}], ids=str)
def test_the_estimate_before_training_is_near_the_one_after(changes, tmp_path):
    build = trained_build("reference", tmp_path, {"train.steps": 600} | changes)
    assert plan.expected_size(build.design, build.trained.encoding)[0] == pytest.approx(
        build.report.estimate.luts, rel=0.2
    )


def test_each_member_draws_its_own_rows():
    def draws(**settings):
        return [set(row) for row in draw_rows(Design(ensemble=EnsembleSettings(members=2, **settings)), np.ones(1000))]

    a, b = draws(bootstrap=1)
    assert a != b
    assert 590 < len(a) < 670
    assert [len(rows) for rows in draws(bootstrap=0.9, replace=False)] == [900, 900]
    assert draws() == [set(range(1000))] * 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ensemble.members": 128, "network.hidden": [512, 512], "network.fan_in": "all"}, "Lower ensemble.members"),
        ({"ensemble.members": 20, "ensemble.passes": 256}, "bits of scores"),
        ({"ensemble.passes": 2, "ensemble.review_range": 1, "stream.early_stop": 0.1}, "its own length"),
    ],
)
def test_a_design_that_cannot_work_is_refused_before_training(changes, message, wine_csv, tmp_path):
    with pytest.raises(InputError, match=message):
        trained_build(wine_csv, tmp_path / "out", changes)
    assert not (tmp_path / "out").exists()
