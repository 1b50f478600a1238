"""Frames, arrays and labels keep their types, and a model is imitated as it really answers."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import bitquorum
from bitquorum import EnsembleClassifier
from bitquorum.estimators import base
from bitquorum.report import summary
from bitquorum.teachers import near_rows

pytestmark = pytest.mark.filterwarnings("ignore::bitquorum.errors.NoBetterThanConstantWarning")
SETTINGS = {"train.steps": 60, "train.input_noise": 0.05, "stream.seeds": 1}
TINY = {"hidden": [4], "members": 1, "length": 16, "source": "lfsr", "settings": SETTINGS}
TABLES = {"network.neuron": "table", "network.reloadable": True, "train.steps": 200}
RELOADABLE = {"hidden": [24], "members": 1, "length": 1, "settings": TABLES}


@pytest.fixture(autouse=True)
def few_near_rows(monkeypatch):
    monkeypatch.setattr(near_rows, "_MOST_ROWS", 600)


def with_gaps(column, rng):
    return column.mask(rng.random(len(column)) < 0.2)


COLUMNS = {
    "float32": lambda rng, n: pd.Series(rng.normal(size=n), dtype="float32"),
    "gaps": lambda rng, n: with_gaps(pd.Series(rng.normal(size=n)), rng),
    "int16": lambda rng, n: pd.Series(rng.integers(-300, 300, n), dtype="int16"),
    "nullable": lambda rng, n: with_gaps(pd.Series(rng.integers(0, 9, n), dtype="Int64"), rng),
    "bool": lambda rng, n: pd.Series(rng.random(n) < 0.5),
    "nullable bool": lambda rng, n: with_gaps(pd.Series(rng.random(n) < 0.5, dtype="boolean"), rng),
    "digits": lambda rng, n: pd.Series(rng.choice(["1", "01", "1.0", "2"], n)),
    "words": lambda rng, n: with_gaps(pd.Series(rng.choice([" a", "a", "NA", "Male", "male", ""], n)), rng),
    "objects": lambda rng, n: pd.Series(rng.choice(["?", "null", "x "], n), dtype=object),
    "category": lambda rng, n: pd.Series(pd.Categorical(rng.choice(["z", "b"], n), ["z", "unused", "b"], ordered=True)),
    "numbered": lambda rng, n: with_gaps(pd.Series(rng.choice([30, 10, 20], n), dtype="category"), rng),
    "dates": lambda rng, n: pd.Series(pd.to_datetime(rng.integers(3, size=n), unit="D")),
}
LABELS = [[0, 5], ["NA", "Male", "male"], [False, True], [1.0, 2.0], ["1", "01"]]


class Recording:
    """A model that keeps each frame that it is fed."""

    def __init__(self, model):
        self.model, self.fed, self.classes_ = model, [], model.classes_

    def __sklearn_is_fitted__(self):
        return True

    def __sklearn_tags__(self):
        return self.model.__sklearn_tags__()

    def fit(self, x, y):
        raise AssertionError("the model is already fitted")

    def predict(self, x):
        self.fed.append(x)
        return self.model.predict(x)


def tree_for(x):
    """Return a pipeline that tells apart all the values of every column that is not of numbers, gaps included."""
    others = [name for name in x if not pd.api.types.is_numeric_dtype(x[name])]
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    steps = make_column_transformer(
        (make_pipeline(FunctionTransformer(lambda part: part.astype(str)), encoder), others),
        remainder=FunctionTransformer(lambda part: part.astype(float)),
    )
    return make_pipeline(steps, DecisionTreeClassifier(max_depth=4, random_state=0))


@pytest.mark.parametrize("seed", range(10))
def test_a_model_is_fed_the_users_own_frame_and_the_reported_agreement_is_the_true_one(seed, tmp_path):
    rng = np.random.default_rng(seed)
    kinds = dict.fromkeys([list(COLUMNS)[seed], *rng.choice(list(COLUMNS), 4).tolist()])
    rows = pd.DataFrame({kind: COLUMNS[kind](rng, 200) for kind in kinds}).set_axis(rng.permutation(200))
    labels = rng.choice(LABELS[seed % len(LABELS)], 200)
    x, x_test, y, y_test = rows[:120], rows[120:], labels[:120], labels[120:]
    model = Recording(tree_for(x).fit(x, y))
    ours = EnsembleClassifier.from_model(model, x, y if seed % 2 else None, **TINY)

    pd.testing.assert_frame_equal(model.fed[-1].set_axis(x.index), x)
    for fed in model.fed:
        pd.testing.assert_series_equal(fed.dtypes, x.dtypes)
        assert fed.isna().any().equals(x.isna().any())
    assert repr(sorted(ours.classes_.tolist())) == repr(sorted(model.classes_.tolist()))
    assert ours.report_.conversion.agreement == pytest.approx(np.mean(ours.predict(x) == model.predict(x)))

    ours.save(tmp_path, x_test, y_test)
    pd.testing.assert_frame_equal(model.fed[-1].set_axis(x_test.index), x_test)
    compared, theirs = ours.report_.conversion, model.predict(x_test)
    assert compared.agreement == pytest.approx(np.mean(ours.predict(x_test) == theirs))
    assert compared.stages[0].score == pytest.approx(np.mean(theirs == y_test))


@pytest.fixture
def points():
    return np.random.default_rng(0).normal(size=(150, 2)) + np.resize([[0, 0], [9, 0], [0, 9]], (150, 2))


@pytest.mark.parametrize(
    ("model", "classes"),
    [(KMeans(3, random_state=0), [0, 1, 2]), (IsolationForest(n_estimators=5, random_state=0), [-1, 1])],
)
def test_a_model_that_lists_no_classes_gives_its_own_labels(model, classes, points):
    ours = EnsembleClassifier.from_model(model.fit(points), points, **TINY)
    assert ours.classes_.tolist() == classes
    assert ours.report_.conversion.agreement == pytest.approx(np.mean(ours.predict(points) == model.predict(points)))


def test_a_model_that_needs_the_category_dtype_and_uses_gaps_is_imitated():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"site": pd.Categorical(rng.choice([" a", "NA"], 300)), "level": COLUMNS["gaps"](rng, 300)})
    y = (x.site == "NA") | x.level.isna()
    model = HistGradientBoostingClassifier(max_iter=20, categorical_features="from_dtype").fit(x, y)
    larger = {"hidden": [8], "length": 512, "settings": SETTINGS | {"train.steps": 600}}
    ours = EnsembleClassifier.from_model(model, x, y, **TINY | larger)
    assert ours.report_.conversion.stages[0].score == 1
    assert ours.score(x, y) > 0.97


def test_an_array_of_text_reaches_a_model_as_that_array():
    x = np.random.default_rng(0).choice(["1", "01", " a"], (60, 2))
    model = Recording(make_pipeline(OrdinalEncoder(), DecisionTreeClassifier()).fit(x, x[:, 0] == "01"))
    EnsembleClassifier.from_model(model, x, **TINY)
    assert model.fed[0].tolist() == x.tolist()


def test_the_summary_names_the_rows_of_each_comparison(points, tmp_path):
    def text(estimator):
        return "\n".join(line for _, line in summary.lines(estimator.report_, estimator.trained_))

    y = np.arange(150) % 3
    ours = EnsembleClassifier.from_model(LogisticRegression().fit(points, y), points, y, **TINY)
    assert "on training rows: source 100.00%" in text(ours)
    assert "on validation rows: source 100.00%" in text(ours)
    assert ours.report_.conversion.validation.stages[-1].score == pytest.approx(ours.report_.validation.score)
    assert np.array_equal(pickle.loads(pickle.dumps(ours)).predict(points), ours.predict(points))
    ours.save(tmp_path, points[:30], np.zeros(30, int))
    assert "on held-out rows: source 33.33%" in text(bitquorum.load(tmp_path))

    loaded = bitquorum.load(tmp_path)
    loaded.save(tmp_path, points[30:], y[30:])
    assert "source 33.33%" not in text(loaded)


@pytest.mark.parametrize("labels", [["NA", "Male", "male"], ["1", "01", " 1"], pd.array([7, 8, 9], "Int64")], ids=str)
def test_updating_keeps_every_label(labels, points):
    y = pd.Series(labels).iloc[np.arange(150) % 3]
    new = EnsembleClassifier(**RELOADABLE).fit(points, y).updated(points, y)
    assert new.report_.data.rows == 150
    assert repr(sorted(set(new.predict(points).tolist()))) == repr(sorted(y[:3].tolist()))


def test_groups_reach_the_data_set_from_each_method_and_through_routing(points, monkeypatch):
    seen, y, groups = [], np.arange(150) % 3, np.arange(150) // 10
    make_table = base.table_from_arrays

    def recording(*arrays, **options):
        table = make_table(*arrays, **options)
        seen.extend([] if table.groups is None else [table.groups.nunique()])
        return table

    monkeypatch.setattr(base, "table_from_arrays", recording)
    estimator = EnsembleClassifier(**RELOADABLE)
    estimator.fit(points, y, groups=groups).updated(points, y, groups=groups // 2)
    EnsembleClassifier.from_model(LogisticRegression().fit(points, y), points, groups=groups.astype(str), **TINY)
    with sklearn.config_context(enable_metadata_routing=True):
        cross_validate(estimator, points, y, cv=GroupKFold(3), params={"groups": groups})
    assert seen == [15, 8, 15, 10, 10, 10]
