"""A decision tree as a member."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from bitquorum.errors import InputError
from bitquorum.flow.cosim import cosim
from bitquorum.model.stages.tables import TableLayer
from bitquorum.train.table.tree import _layers
from tests.conftest import trained_build

pytestmark = pytest.mark.usefixtures("quick_teacher")
TREE = {"network.neuron": "table", "network.tree": True, "network.hidden": [24], "train.steps": 400}


def test_the_tables_give_what_the_tree_does():
    rng = np.random.default_rng(0)
    x, y = rng.integers(2, size=(500, 9), dtype=np.int8), rng.random((500, 3))
    fitted = DecisionTreeRegressor(max_leaf_nodes=60, random_state=0).fit(x, y)
    bits = fitted.tree_.value[:, :, 0] > [0.5, 0.6, 2]
    (layers, numbers), streams = _layers(fitted.tree_, fitted.tree_.feature.clip(0), bits), x.T
    for layer in layers:
        assert all(len(table.pins) <= 4 for table in layer)
        streams = TableLayer(layer).look_up(streams)
    assert np.array_equal(streams[numbers].T, bits[fitted.apply(x)])


def test_a_tree_does_a_regression_bit_for_bit(curve_csv, tmp_path):
    build = trained_build(curve_csv, tmp_path, TREE)
    assert build.report.error.rmse < 11
    assert cosim(build, 12, "icarus").mismatches == 0


def test_a_few_rules_get_a_tree_where_cells_are_the_goal(cli):
    a, b, c = np.random.default_rng(0).integers(16, size=(3, 600))
    kind = np.select([a < 4, b < 8, c < 4, c < 12, a < 12], list("pqrst"), "u")
    pd.DataFrame({"a": a, "b": b, "c": c, "kind": kind}).to_csv("rules.csv", index=False)
    report = json.loads(cli("train", "rules.csv", "--set", "train.steps=200", "--min-accuracy", 0.99, "--json")[1])
    assert (report["budget"]["chosen"]["network.tree"], report["accuracy"]["test"] >= 0.99) == (True, True)


@pytest.mark.parametrize("setting", [{"ensemble.members": 3}, {"network.fan_in": 6}], ids=str)
def test_what_a_tree_cannot_have_is_refused_by_name(setting, curve_csv, tmp_path):
    with pytest.raises(InputError, match=next(iter(setting))):
        trained_build(curve_csv, tmp_path, TREE | setting)
