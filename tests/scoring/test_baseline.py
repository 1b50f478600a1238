import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, precision_score, recall_score

from bitquorum import EnsembleClassifier, EnsembleRegressor
from bitquorum.errors import NoBetterThanConstantWarning
from bitquorum.model.ensemble import Model
from bitquorum.scoring.baseline import classes_beat_constant, values_beat_constant
from tests.conftest import SMALL, SMALL_ARGUMENTS, trained_build


def test_the_figures_by_class_are_scikit_learns(tmp_path):
    build = trained_build("digits", tmp_path, SMALL)
    accuracy, truth = build.report.accuracy, build.held_out.targets
    answers = Model(build.trained.ensemble).answer(build.held_out.words).class_
    assert 0.3 < accuracy.balanced == pytest.approx(balanced_accuracy_score(truth, answers))
    assert list(accuracy.recall) == list(accuracy.precision) == list("0123456789")
    assert list(accuracy.recall.values()) == pytest.approx(recall_score(truth, answers, average=None))
    assert list(accuracy.precision.values()) == pytest.approx(precision_score(truth, answers, average=None))
    assert (accuracy.baseline, accuracy.beats_baseline) == (np.bincount(truth).max() / len(truth), True)


@pytest.mark.parametrize("rare", [0.5, 0.03])
def test_answers_that_ignore_the_class_seldom_pass(rare):
    rng = np.random.default_rng(0)
    trials = (rng.random((300, 2, 300)) < rare).astype(int)
    assert np.mean([classes_beat_constant(*each, np.arange(300)) is True for each in trials]) < 0.045


def test_a_group_is_one_piece_of_evidence():
    rng, groups = np.random.default_rng(0), np.arange(400) // 25
    trials = rng.integers(2, size=(100, 2, 16))[:, :, groups]
    assert np.mean([classes_beat_constant(*each, np.arange(400)) is True for each in trials]) > 0.2
    assert np.mean([classes_beat_constant(*each, groups) is True for each in trials]) < 0.045
    # A class that is caught in under half of each group's rows still passes.
    assert classes_beat_constant(groups % 2 * (rng.random(400) < 0.3), groups % 2, groups) is True


def test_too_few_groups_cannot_pass_but_can_fail():
    groups = np.arange(400) // 100
    assert classes_beat_constant(groups % 2, groups % 2, groups) is None
    assert classes_beat_constant(groups // 2, groups % 2, groups) is False
    assert values_beat_constant(groups + 0.1, 1.0 * groups, groups) is None
    assert values_beat_constant(3.0 - groups, 1.0 * groups, groups) is False


def verdict_on(confusion):
    targets, answers = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], np.ravel(confusion), axis=1)
    return classes_beat_constant(answers, targets, np.arange(len(targets)))


def test_a_rare_class_that_is_often_caught_passes_and_too_few_rows_decide_nothing():
    assert verdict_on(np.array([[280, 10], [5, 5]])) is True
    assert verdict_on(np.array([[290, 0], [10, 0]])) is False
    assert verdict_on(np.array([[0, 5], [0, 145]])) is False
    assert verdict_on(np.array([[2, 0], [0, 2]])) is None
    assert verdict_on(np.array([[40, 1], [0, 0]])) is None
    assert values_beat_constant(np.arange(5.0), np.arange(5.0), np.arange(5)) is None


def test_a_heavy_tail_neither_hides_a_good_regression_nor_passes_a_constant():
    rng = np.random.default_rng(0)
    targets = np.exp(3 * rng.normal(size=300))
    assert values_beat_constant(targets * np.exp(0.2 * rng.normal(size=300)), targets, np.arange(300)) is True
    assert values_beat_constant(np.full(300, np.median(targets)), targets, np.arange(300)) is False


@pytest.fixture(params=["classes", "values"])
def noise(request):
    rng = np.random.default_rng(0)
    y = np.where(rng.random(600) < 0.03, "fault", "ok") if request.param == "classes" else rng.normal(size=600)
    return pd.DataFrame(rng.normal(size=(600, 3)), columns=["a", "b", "c"]).assign(y=y)


@pytest.mark.parametrize("command", ["train", "run"])
def test_a_table_with_no_signal_is_a_failed_check_before_synthesis_and_the_build_is_kept(command, noise, cli, tmp_path):
    noise.to_csv("noise.csv", index=False)
    status, out, err = cli(command, "noise.csv", *SMALL_ARGUMENTS, "--json")
    report = json.loads(out)
    assert (status, "no better than a constant answer" in err, "resources" in report) == (1, True, False)
    assert (report.get("accuracy") or report["error"])["baseline"] > 0.9
    assert cli("predict", "build/noise", "noise.csv")[0] == 0


def test_an_estimator_warns_instead(noise, tmp_path):
    kind = EnsembleRegressor if noise.y.dtype == float else EnsembleClassifier
    model, x = kind(settings=SMALL | {"train.validation": 0.3}), noise.drop(columns="y")
    with pytest.warns(NoBetterThanConstantWarning, match="validation rows"):
        model.fit(x[:400], noise.y[:400])
    with pytest.warns(NoBetterThanConstantWarning, match="held-out rows"):
        model.save(tmp_path, x[400:], noise.y[400:])


def test_copies_of_a_row_are_no_evidence(tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(48, 3)), columns=list("abc")).assign(label=rng.choice(["x", "y"], 48))
    pd.concat([rows] * 40).to_csv(tmp_path / "copies.csv", index=False)
    builds = [trained_build(tmp_path / "copies.csv", tmp_path / str(seed), SMALL | {"seed": seed}) for seed in range(8)]
    assert max(build.report.accuracy.balanced for build in builds) > 0.55
    assert not any(build.report.accuracy.beats_baseline for build in builds)


@pytest.mark.parametrize("seed", range(3))
def test_meaningless_labels_in_runs_of_near_copies_fail(seed, tmp_path):
    rng, runs = np.random.default_rng(seed), np.arange(1200) // 20
    rows = pd.DataFrame(rng.normal(size=(60, 4))[runs] + 0.05 * rng.normal(size=(1200, 4)), columns=list("abcd"))
    rows.assign(label=rng.choice(["x", "y"], 60)[runs]).to_csv(tmp_path / "log.csv", index=False)
    assert trained_build(tmp_path / "log.csv", tmp_path / "build", SMALL).report.accuracy.beats_baseline is False
