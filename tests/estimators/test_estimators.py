import io

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import bitquorum
from bitquorum import EnsembleClassifier, EnsembleRegressor
from bitquorum.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
QUICK = {"hidden": [8], "members": 2, "length": 64, "settings": {"train.steps": 300, "train.input_noise": 0.3}}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning", "ignore:invalid value encountered in cast")
@pytest.mark.parametrize(
    "estimator",
    [EnsembleClassifier(**QUICK), EnsembleRegressor(**QUICK | {"length": 256})],
    ids=["classes", "regression"],
)
def test_scikit_learns_checks_pass(estimator):
    # Weights change how often a row is drawn. Repeating the row instead gives other draws, and so other weights.
    expected = {"check_sample_weight_equivalence_on_dense_data": "batches are drawn at random"}
    results = check_estimator(estimator, expected_failed_checks=expected, on_fail=None)
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []
    assert sum(each["status"] == "passed" for each in results) > 40


def test_they_work_in_a_pipeline_and_in_cross_validation(curve_csv):
    assert (
        cross_val_score(
            make_pipeline(StandardScaler(), EnsembleClassifier(**QUICK)), *load_wine(return_X_y=True), cv=3
        ).mean()
        > 0.9
    )
    rows = pd.read_csv(curve_csv)
    assert (
        cross_val_score(
            make_pipeline(StandardScaler(), EnsembleRegressor(**QUICK | {"length": 512})),
            rows[["a", "b"]],
            rows.y,
            cv=2,
        ).mean()
        > 0.8
    )


def test_the_largest_probability_is_always_the_prediction_ties_included():
    x, y = load_digits(return_X_y=True)
    model = EnsembleClassifier(**QUICK | {"length": 4, "members": 4}).fit(x, y)
    shares, ordered = model.predict_proba(x), np.sort(model.predict_proba(x))
    assert (model.predict_table(x).agreement <= 0.5).sum() > 50
    assert np.array_equal(model.classes_[shares.argmax(axis=1)], model.predict(x))
    assert (ordered[:, -1] > ordered[:, -2]).all()
    assert shares.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    "labels", [[10, 9, -1], ["10", "9", "-1"], ["NA", "yes", "Yes"], [True, False, True], [1.0, 2.0, 3.0]], ids=str
)
def test_a_saved_estimator_loads_with_the_same_labels(labels, tmp_path):
    x, y = load_wine(return_X_y=True)
    model = EnsembleClassifier(**QUICK).fit(x, np.array(labels)[y])
    assert model.score(x, np.array(labels)[y]) > 0.9
    loaded = bitquorum.load(model.save(tmp_path))
    assert repr(loaded.predict(x).tolist()) == repr(model.predict(x).tolist())
    assert loaded.report_.accuracy is None


def test_frames_are_matched_by_name_and_the_command_line_agrees(cli, wine_csv, tmp_path):
    rows = pd.read_csv(wine_csv).assign(cellar=["north", "south", None] * 59 + ["north"])
    rows.loc[5, "ash"] = np.nan
    fitting, testing = train_test_split(rows, random_state=0)
    model = EnsembleClassifier(**QUICK).fit(fitting.drop(columns="grape"), fitting.grape)
    assert np.array_equal(model.predict(rows[rows.columns[::-1]]), model.predict(rows.drop(columns="grape")))
    with pytest.raises(InputError, match="hue"):
        model.predict(rows.drop(columns="hue"))
    with pytest.raises(InputError, match="save"):
        model.verilog()

    model.save("saved", testing, testing.grape)
    assert model.report_.accuracy.test == model.score(testing, testing.grape)
    rows.to_csv("rows.csv", index=False)
    assert (
        pd.read_csv(io.StringIO(cli("predict", "saved", "rows.csv")[1])).prediction.tolist()
        == model.predict(rows).tolist()
    )
    assert "module bitquorum_core(" in model.verilog().read_text()
    assert model.cosim(2, "icarus").mismatches == 0


def test_a_build_from_the_command_line_loads_and_goes_through_synthesis(build, wine_csv):
    model, rows = bitquorum.load(build.path), pd.read_csv(wine_csv)
    assert model.score(rows, rows.grape) > 0.9
    assert model.get_params()["members"] == 2
    assert model.synth().resources.luts == build.report.resources.luts > 100


def test_a_build_with_no_held_out_rows_still_cosimulates(tmp_path):
    model = EnsembleClassifier(**QUICK | {"length": 8, "hidden": [3]}).fit(*load_wine(return_X_y=True))
    model.save(tmp_path)
    assert model.cosim(simulator="icarus").samples == 8


def test_fitted_mlps_convert(curve_csv):
    x, x_test, y, y_test = train_test_split(*load_wine(return_X_y=True), random_state=0)
    source = make_pipeline(StandardScaler(), MLPClassifier((10,), solver="lbfgs", random_state=0)).fit(
        x, np.array(["z", "a", "m"])[y]
    )
    model = EnsembleClassifier.from_model(
        source, x, np.array(["z", "a", "m"])[y], members=3, settings={"train.steps": 400, "network.neuron": "table"}
    )
    assert model.score(x_test, np.array(["z", "a", "m"])[y_test]) > 0.93

    rows = pd.read_csv(curve_csv)
    x, x_test, y, y_test = train_test_split(rows[["a", "b"]], (rows.y - 1000) / 50, random_state=0)
    source = MLPRegressor(hidden_layer_sizes=(12,), solver="lbfgs", random_state=0).fit(x, y)
    model = EnsembleRegressor.from_model(source, x, y, settings={"train.steps": 1500, "network.neuron": "lanes"})
    low, high = model.predict_interval(x_test).T
    assert model.score(x_test, y_test) > source.score(x_test, y_test) - 0.02
    assert 0.7 < np.mean((low <= y_test) & (y_test <= high)) < 0.92
