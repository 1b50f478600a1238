import numpy as np
import pandas as pd
import pytest

from bitquorum import EnsembleClassifier, EnsembleRegressor
from bitquorum.data.tails import believable, wants_log_scale
from bitquorum.export.description import describe
from bitquorum.model.ensemble import Model

QUICK = {"hidden": [16], "length": 1024, "source": "sobol", "settings": {"train.steps": 2500, "train.input_noise": 0}}


def costs(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 2))
    return x, np.exp(3 + 1.2 * x[:, 0] + 0.5 * x[:, 1] + rng.normal(0, 0.2, rows))


@pytest.fixture(scope="module")
def cost_model():
    return EnsembleRegressor(**QUICK).fit(*costs(1500, 0))


def test_a_skewed_positive_target_is_learned_on_a_log_scale(cost_model):
    x, y = costs(1000, 1)
    shown = cost_model.predict_table(x)
    assert shown.low.min() > 0
    assert np.median(abs(shown.prediction / y - 1)) < 0.17
    inside = ((shown.low <= y) & (y <= shown.high)).to_numpy()
    assert min(part.mean() for part in np.array_split(inside[np.argsort(shown.prediction)], 5)) > 0.68


def test_core_json_gives_a_log_scale_under_names_of_its_own(cost_model):
    x, described = costs(20, 2)[0].clip(-2, 2), describe(cost_model.trained_)
    answers = Model(cost_model.trained_.ensemble).answer(cost_model._rows(x).words)
    field, band = described["outputs"]["median"], described["band"]
    assert not {"scale", "offset"} & field.keys()
    median = field["log_offset"] + field["log_scale"] * answers.median
    reach = band["factor"] * (band["floor"] + field["log_scale"] * (answers.p90 - answers.p10))
    assert np.exp(np.c_[median - reach, median + reach]) == pytest.approx(cost_model.predict_interval(x))


def test_one_mistyped_target_does_not_ruin_the_rest():
    x = np.random.default_rng(0).uniform(1, 2, (400, 2))
    typed = 10 * x.sum(axis=1)
    typed[:4:3] *= 1000, -1000
    model = EnsembleRegressor(**QUICK).fit(x, typed)
    assert np.abs(model.predict(x) - 10 * x.sum(axis=1)).mean() < 0.2
    assert any("far outside the rest" in note for note in model.report_.training.notes)


def test_a_real_tail_is_believed_and_one_stray_value_is_no_tail():
    tail, even = costs(2000, 0)[1], np.linspace(1, 2, 200)
    assert wants_log_scale(tail)
    assert believable(tail).all()
    assert not wants_log_scale(np.append(even, 2000))
    assert believable(np.append(even, 2000)).tolist() == [True] * 200 + [False]


def widening(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, 500) + 9 * (np.arange(500) % 2)
    model = EnsembleRegressor(**QUICK).fit(x[:, None], 2 * x + rng.normal(0, 0.3, 500))

    def width(*values):
        codes = model._rows(np.array(values)[:, None]).words
        shown = model.trained_.task.columns(Model(model.trained_.ensemble).answer(codes))
        return shown["high"] - shown["low"]

    return width(5, 12, -2) / width(*x[:100]).mean()


def test_the_cores_own_band_widens_in_a_hole_and_beyond_the_ends():
    # One small network's figure moves with the processor's rounding.
    in_hole, *beyond = np.mean([widening(seed) for seed in range(5)], axis=0)
    assert in_hole > 1.7
    assert min(beyond) > 2


def test_an_empty_or_far_row_is_never_shown_as_sure(cost_model):
    x, y = costs(1500, 0)
    strange = np.array([[0, 0], [np.nan, np.nan], [40, 0]])
    usual, *others = cost_model.predict_interval(strange)
    for low, high in others:
        assert np.mean((low <= y) & (y <= high)) > 0.75 > np.mean((usual[0] <= y) & (y <= usual[1]))
    settings = {"train.steps": 300, "train.input_noise": 0}
    classifier = EnsembleClassifier(hidden=[8], settings=settings).fit(x, x[:, 0] > -1)
    assert classifier.predict_table(pd.DataFrame(strange)).review.tolist() == [0, 1, 1]
