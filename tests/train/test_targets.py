"""Rare, heavy-tailed and mistyped targets."""

import warnings

import numpy as np
import pandas as pd
import pytest

from bitquorum import EnsembleRegressor
from bitquorum.data.dataset import load_dataset
from bitquorum.data.tails import believable
from bitquorum.export.description import describe
from bitquorum.export.handover import datasheet
from bitquorum.model.ensemble import Model
from bitquorum.settings.data import DataSettings
from bitquorum.train.tasks.units import units_for
from tests.conftest import SMALL, trained_build

QUICK = {"hidden": [12], "length": 1024, "source": "sobol", "settings": {"train.steps": 1500, "train.input_noise": 0}}


def claims(rows, seed):
    """Return inputs, claims of which most are 0, and the mean claim of each row."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 2))
    chance, size = 1 / (1 + np.exp(2 - x[:, 0])), np.exp(7 + 0.5 * x[:, 1])
    return x, (rng.random(rows) < chance) * size * rng.lognormal(-0.72, 1.2, rows), chance * size


@pytest.mark.parametrize("seed", range(5))
def test_every_value_of_a_heavy_tail_or_a_rare_level_is_believed(seed):
    rng = np.random.default_rng(seed)
    assert believable(claims(2000, seed)[1]).all()
    assert believable(rng.standard_t(2, 2000)).all()
    assert believable(rng.random(2000) + 50 * (np.arange(2000) < 3 + seed)).all()


@pytest.mark.parametrize(
    ("real", "typos"),
    [
        (np.linspace(1, 4, 30), [2500]),
        (np.linspace(1, 4, 500), [25, 31, -20]),
        (np.append(np.linspace(0, 1, 990), np.linspace(50, 51, 10)), [50_000]),
        (claims(2000, 0)[1], [1e8]),
        (np.exp(np.random.default_rng(0).normal(3, 1.3, 500)), [1e-12]),
        (np.exp(np.random.default_rng(0).normal(3, 1.3, 500)), [-1e6]),
    ],
)
def test_mistyped_targets_change_nothing_of_the_scale(real, typos):
    typed = np.append(real, typos)
    assert typed[~believable(typed)].tolist() == typos
    assert units_for(6, typed) == units_for(6, real)


@pytest.fixture(scope="module")
def claims_model():
    with warnings.catch_warnings(action="error"):  # It must not be called no better than a constant.
        return EnsembleRegressor(**QUICK).fit(*claims(4000, 0)[:2])


def test_claims_that_are_mostly_zero_keep_their_total_and_are_never_negative(claims_model):
    x, y, mean = claims(1500, 1)
    shown = claims_model.predict_table(x)
    assert claims_model.trained_.task.log
    assert shown.prediction.sum() == pytest.approx(mean.sum(), rel=0.15)
    assert np.corrcoef(shown.prediction, mean)[0, 1] > 0.8
    assert shown.min().min() == 0
    assert np.mean((shown.low <= y) & (y <= shown.high)) == pytest.approx(0.8, abs=0.06)


def test_a_shifted_log_scale_is_described_under_names_of_its_own(claims_model):
    x, trained = claims(20, 2)[0].clip(-2, 2), claims_model.trained_
    field = describe(trained)["outputs"]["median"]
    assert not {"scale", "offset", "log_scale", "log_offset"} & field.keys()
    scores = Model(trained.ensemble).answer(claims_model._rows(x).words).median
    values = np.exp(field["shifted_log_offset"] + field["shifted_log_scale"] * scores) - field["shift"]
    assert values.clip(0) == pytest.approx(claims_model.predict(x))
    assert f"- {field['shift']:.9g})" in datasheet(trained)


@pytest.mark.parametrize(("start", "end", "level"), [(0.992, 1, 50), (0.4, 0.41, -50)])
def test_a_rare_level_in_a_narrow_range_of_an_input_is_learned(start, end, level):
    x = np.random.default_rng(0).random((2000, 2))
    y = x[:, 1] + level * ((start < x[:, 0]) & (x[:, 0] < end))
    model = EnsembleRegressor(**QUICK | {"hidden": [16, 8]}).fit(x, y)
    inside, outside = model.predict([[(start + end) / 2, 0.5], [start - 0.02, 0.5]])
    assert inside == pytest.approx(level + 0.5, abs=3)
    assert outside == pytest.approx(0.5, abs=1)


def test_rare_levels_that_no_input_explains_leave_the_codes_even(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((2000, 3)), columns=["a", "b", "y"])
    frame.loc[::100, "y"] += 50
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert all(each.is_linear for each in load_dataset(DataSettings(path=str(tmp_path / "t.csv")), 0).schema.inputs)


def test_a_repeated_marker_is_not_believed_unless_the_other_targets_reach_it():
    rng = np.random.default_rng(0)
    assert believable(np.append(rng.random(500), [-9999] * 12)).tolist() == [True] * 500 + [False] * 12
    assert believable(np.append(rng.uniform(0, 900, 500), [999] * 12)).all()


@pytest.mark.parametrize("least", [1e16, 1e33])
def test_targets_whose_squares_overflow_a_float32_are_trained_and_scored(least, tmp_path):
    x = np.random.default_rng(0).random(200)
    pd.DataFrame({"x": x, "y": least * 10 ** (5 * x)}).to_csv(tmp_path / "t.csv", index=False)
    error = trained_build(tmp_path / "t.csv", tmp_path / "build", SMALL).report.error
    assert least < min(error.members) <= max(error.members) < 1e6 * least
