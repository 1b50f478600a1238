import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from bitquorum import EnsembleClassifier
from bitquorum.errors import InputError
from bitquorum.settings import design_file

X = np.random.default_rng(0).normal(size=(200, 3))


@pytest.mark.parametrize(
    "setting", [{"data.scale": 2}, {"data.delimiter": ";"}, {"data.test": "a.csv"}, {"data.task": "regress"}], ids=str
)
def test_fit_refuses_a_setting_that_would_have_no_effect(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        EnsembleClassifier(settings=setting).fit(X, X[:, 0] > 0)


def test_an_estimator_from_the_build_of_an_import_can_be_fitted_again(build):
    as_imported = design_file.changed(build.design, {"data.scale": 0.5, "data.delimiter": ","})
    build.trained = build.trained.with_design(as_imported)
    assert clone(EnsembleClassifier.from_build(build)).fit(X, X[:, 0] > 0).score(X, X[:, 0] > 0) > 0.8


def test_a_grid_search_changes_single_settings_and_leaves_the_others():
    given = {"network.neuron": "table", "train.teacher": False, "train.steps": 5}
    estimator = EnsembleClassifier(hidden=[8], members=1, length=1, settings=given)
    search = GridSearchCV(estimator, {"settings__train.steps": np.array([60, 90])}, cv=2).fit(X, X[:, 0] > 0)
    best, steps = search.best_estimator_, search.best_params_["settings__train.steps"]
    assert (best.trained_.design.train.steps, best.trained_.design.neuron) == (steps, "table")
    assert (best.get_params()["settings__train.steps"], estimator.settings["train.steps"]) == (steps, 5)
