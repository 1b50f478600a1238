from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_circles

from bitquorum.data.dataset import make_dataset
from bitquorum.data.files.formats import table_from_arrays
from bitquorum.data.splits.folds import folds_of
from bitquorum.settings import design_file
from bitquorum.train import plan, shapes
from bitquorum.train.evaluate import Evaluation
from bitquorum.train.fit import fit
from bitquorum.train.split import split
from tests.conftest import SMALL


def prepared(x, y, settings):
    design = design_file.from_values(settings)
    return design, make_dataset(table_from_arrays(x, y), design.data, 0)


def trained_on(x, y, settings):
    design, dataset = prepared(x, y, settings)
    fitted = fit(design, dataset.schema, dataset.train)
    return fitted, Evaluation(fitted.trained, dataset.test, "").summary()


def spiral(rows=1200):
    rng = np.random.default_rng(0)
    radius, arm = np.sqrt(rng.uniform(0.02, 1, rows)), rng.integers(2, size=rows)
    angle = 4 * np.pi * radius + np.pi * arm
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)] + rng.normal(0, 0.01, (rows, 2)), arm


def test_a_hard_shape_gets_a_deeper_network_whose_bits_follow_its_arithmetic():
    fitted, scores = trained_on(*spiral(), {})
    design = fitted.trained.design
    assert len(design.network.hidden) == 2
    assert scores.test >= max(0.95, scores.ideal - 0.015)
    assert any("Sobol" in note for note in fitted.notes) == (design.stream.source == "sobol")


def test_an_easy_table_keeps_the_first_choices():
    x = np.random.default_rng(0).normal(size=(300, 4))
    y = np.arange(300) % 2
    design = trained_on(x + 6 * y[:, None], y, {"train.steps": 400})[0].trained.design
    assert (design.network.hidden, design.stream.source, design.stream.length) == ((40,), "lfsr", 256)
    assert (design.ensemble.members, design.ensemble.combine) == (5, "vote")


@pytest.mark.parametrize(
    "given",
    [
        {"stream.source": "lfsr", "stream.length": 64, "data.bits": 6, "network.hidden": [7]},
        {"network.state_bits": 2, "train.input_noise": 0.6, "network.fan_in": 2, "ensemble.members": 5},
    ],
    ids=str,
)
def test_a_given_setting_is_never_changed(given):
    fitted, _ = trained_on(*spiral(300), given | {"train.steps": 200})
    assert given.items() <= design_file.values(fitted.trained.design).items()


def test_training_on_the_real_bits_makes_up_for_a_small_state(monkeypatch):
    x, y = make_circles(1000, noise=0.1, factor=0.5, random_state=0)
    given = {"network.hidden": [24], "network.state_bits": 3, "train.input_noise": 0.03, "train.steps": 1500}
    given |= {"stream.source": "lfsr", "stream.length": 256}
    finished = trained_on(x, y, given)[1].test
    monkeypatch.setattr("bitquorum.train.lanes.streams._WORTH_FINISHING", np.inf)
    assert finished > max(0.95, trained_on(x, y, given)[1].test + 0.02)


def test_streams_stop_growing_at_the_limit_on_an_answer(monkeypatch):
    monkeypatch.setattr("bitquorum.train.lanes.streams._ForClasses.allowed_gap", lambda *_: -1)
    monkeypatch.setattr("bitquorum.settings.limits.ANSWER_BITS", 5 * 2 * 11)
    fitted, _ = trained_on(*spiral(100), {"network.hidden": [4], "train.input_noise": 0, "train.steps": 20})
    assert fitted.trained.ensemble.length == 256


def test_there_are_three_members_only_where_five_do_not_fit(monkeypatch):
    design, dataset = prepared(*spiral(300), {"train.steps": 100, "train.input_noise": 0, "stream.length": 16})
    smallest = plan.usual_luts(design_file.changed(design, {"network.hidden": [24]}), dataset.schema, 200)
    monkeypatch.setattr(shapes, "_MOST_LUTS", int(0.7 * smallest))
    fitted = fit(design, dataset.schema, dataset.train)
    assert len(fitted.trained.ensemble.members) == 3
    assert any("There are 3 members" in note for note in fitted.notes)


def test_the_rows_that_calibrate_choose_nothing():
    open_settings = {key: SMALL[key] for key in ("ensemble.members", "stream.length")} | {"train.steps": 100}
    design, dataset = prepared(*spiral(300), open_settings)
    rows = dataset.train
    parts = split(plan.resolve(design, dataset.schema, len(rows)), dataset.schema, rows)
    is_fitted = np.isin(np.arange(len(rows)), parts.fitted)
    moved = replace(rows, values=np.where(is_fitted[:, None], rows.values, -rows.values)).recoded(dataset.schema)
    first, second = (fit(design, dataset.schema, each) for each in (rows, moved))
    assert not np.array_equal(first.validation.words, second.validation.words)
    assert first.trained.ensemble.members == second.trained.ensemble.members


def test_folds_keep_groups_whole_and_share_out_a_rare_class():
    _, dataset = prepared(*spiral(400), {})
    groups = np.arange(len(dataset.train)) // 10
    rows = replace(dataset.train, groups=groups, targets=(groups < 3).astype(int))
    for seed in range(5):
        folds = folds_of(rows, True, seed)
        assert all(len(set(folds[groups == group])) == 1 for group in groups)
        assert set(folds[rows.targets == 1]) == {0, 1, 2}
