import numpy as np

from bitquorum.flow.dataset import read_dataset
from bitquorum.model.table.member import TableMembers
from bitquorum.settings import design_file
from bitquorum.train import folds, plan


def test_tables_are_judged_by_the_counts_of_their_own_streams(wine_csv, monkeypatch):
    settings = {"network.neuron": "table", "network.hidden": [12], "stream.length": 5, "ensemble.passes": 2}
    design, dataset = read_dataset(design_file.load(str(wine_csv), settings | {"train.steps": 20})[1])
    rows, resolved = dataset.train, plan.resolve(design, dataset.schema, len(dataset.train))
    monkeypatch.setattr(TableMembers, "exact_rates", None)
    scores, _ = folds.unseen_scores(resolved, dataset.schema, rows, "")
    np.testing.assert_allclose(10 * scores, np.rint(10 * scores))
    assert 1 < scores.max() <= 3
