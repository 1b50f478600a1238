import numpy as np
import pandas as pd
import pytest

from bitquorum.data.splits.folds import Folds
from bitquorum.flow.dataset import read_dataset
from bitquorum.model.table.member import TableMembers
from bitquorum.settings import design_file
from bitquorum.train import folds, plan
from tests.data.tables import made


def test_tables_are_judged_by_the_counts_of_their_own_streams(wine_csv, monkeypatch):
    settings = {"network.neuron": "table", "network.hidden": [12], "stream.length": 5, "ensemble.passes": 2}
    design, dataset = read_dataset(design_file.load(str(wine_csv), settings | {"train.steps": 20})[1])
    rows, resolved = dataset.train, plan.resolve(design, dataset.schema, len(dataset.train))
    monkeypatch.setattr(TableMembers, "exact_rates", None)
    scores, _ = folds.unseen_scores(resolved, dataset.schema, rows, "")
    np.testing.assert_allclose(10 * scores, np.rint(10 * scores))
    assert 1 < scores.max() <= 3


def test_a_fold_is_also_judged_on_copies_that_it_has_seen_as_often_as_the_table_repeats_itself():
    x = np.random.default_rng(0).normal(size=(900, 4))
    x = np.vstack([x, x[:100]])
    dataset = made(pd.DataFrame(x), np.where(x[:, 0] > 0, "high", "low"), hold_out=False)
    folds = Folds.of(dataset.schema, dataset.train, 0)
    assert folds.is_copy.sum() == 200
    assert sorted(folds.all_judged()[folds.are_new()]) == list(range(1000))
    assert folds.is_copy[folds.all_judged()[~folds.are_new()]].all()
    assert np.mean(~folds.are_new()) == pytest.approx(0.2, abs=0.01)
