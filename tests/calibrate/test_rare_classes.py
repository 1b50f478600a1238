import numpy as np
import pandas as pd
import pytest

from bitquorum import EnsembleClassifier
from bitquorum.calibrate.recall import false_alarm_rate
from bitquorum.errors import InputError
from bitquorum.flow.cosim import cosim
from bitquorum.model.ensemble import Model
from bitquorum.settings import design_file
from tests.conftest import SMALL, trained_build

SETTINGS = SMALL | {"stream.length": 128, "ensemble.members": 3}


@pytest.fixture(scope="module")
def rare_csv(tmp_path_factory):
    """One row in ten is a fault, and faults overlap the other rows so much that most of them are outnumbered."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("rare") / "rare.csv"
    is_fault = rng.random(8000) < 0.1
    rows = pd.DataFrame(rng.normal(size=(8000, 2)) + is_fault[:, None], columns=["a", "b"])
    rows.assign(label=np.where(is_fault, "fault 1.5", "ok")).to_csv(path, index=False)
    return path


def caught(build):
    rows = build.held_out
    return np.mean(Model(build.trained.ensemble).answer(rows.words).class_[rows.targets == 0] == 0)


@pytest.mark.parametrize("share", [0.1, 0.6, 0.9])
def test_the_core_catches_the_share_of_a_class_that_was_asked_for(share, rare_csv, tmp_path):
    build = trained_build(rare_csv, tmp_path, SETTINGS | {"ensemble.recall": {"Fault 1.5": share}})
    assert caught(build) == pytest.approx(share, abs=0.08)
    assert cosim(build, 2, "icarus").mismatches == 0


def test_a_threshold_is_not_raised_where_that_saves_no_false_alarm(wine_csv, tmp_path):
    build = trained_build(wine_csv, tmp_path, SETTINGS | {"ensemble.recall": {"barbera": 0.2}})
    assert caught(build) > 0.8


def test_an_unknown_label_is_refused_before_training(rare_csv, tmp_path, monkeypatch):
    monkeypatch.setattr("bitquorum.train.fit.split", None)
    with pytest.raises(InputError, match=r'ensemble.recall names "broken".*"fault 1.5", "ok"'):
        trained_build(rare_csv, tmp_path, {"ensemble.recall": {"broken": 0.5}})


@pytest.mark.parametrize("typed", ['ensemble.recall={"a.b c"=0.75}', "ensemble.recall.a.b c=0.75"])
def test_a_table_of_labels_is_typed_either_way_and_survives_a_design_file(typed, tmp_path):
    design = design_file.load("digits", design_file.parse_assignments([typed]))[1]
    (tmp_path / "copy.toml").write_text(design_file.to_toml(design, "heading"))
    assert design_file.load(str(tmp_path / "copy.toml"), {})[1].ensemble.recall == {"a.b c": 0.75}


@pytest.mark.parametrize("how", ["balanced", {"True": 20}, "sample_weight"], ids=str)
def test_weights_make_a_rare_class_count(how):
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 20 == 0
    x = rng.normal(size=(3000, 2)) + 1.2 * y[:, None]

    def recall(settings, sample_weight=None):
        settings |= {"train.steps": 500, "train.input_noise": 0}
        model = EnsembleClassifier(hidden=[8], members=1, settings=settings).fit(x[:2000], y[:2000], sample_weight)
        return model.predict(x[2000:][y[2000:]]).mean()

    weighted = recall({}, 1 + 19.0 * y[:2000]) if how == "sample_weight" else recall({"train.class_weights": how})
    assert weighted > 0.65 > 0.4 > recall({})


def test_a_class_whose_rows_all_weigh_nothing_is_left_out():
    x, y = np.repeat([0.0, 5, 10], 20)[:, None] + np.linspace(0, 1, 60)[:, None], np.repeat(["a", "b", "c"], 20)
    model = EnsembleClassifier(hidden=[4], settings={"train.input_noise": 0}).fit(x, y, sample_weight=y != "a")
    assert model.classes_.tolist() == ["b", "c"]
    assert model.predict(x[20:]).tolist() == y[20:].tolist()


def test_the_false_alarm_rate_is_that_of_the_threshold_which_catches_the_share():
    leads = np.array([9, 7, 5, 1, 8, 6, 4, 3, 2, 0, 0, 0, 0, 0.0])
    targets = np.array([1] * 4 + [0] * 10)
    assert false_alarm_rate(np.c_[0 * leads, leads], targets, 1, 0.75) == 0.2
