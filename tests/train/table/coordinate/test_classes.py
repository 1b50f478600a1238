import numpy as np
import pytest
from scipy.special import log_expit

from bitquorum.flow.synth import packed
from bitquorum.model.member import Runs
from bitquorum.model.table.member import TableMembers
from bitquorum.train.table.axes import Axes
from bitquorum.train.table.batches import Batches
from bitquorum.train.table.coordinate.classes import ClassLoss, rises_of
from bitquorum.train.table.descent import polish
from bitquorum.train.table.network import Network, Recipe
from tests.conftest import trained_build

CODES = np.random.default_rng(0).integers(8, size=(2000, 10)).astype(np.float32)
CLASSES = np.where(CODES[:, 7] > 5, 2, (CODES[:, 1] > 3) & (CODES[:, 4] > 1))


def swept(tables, pins, kept=None):
    rng = np.random.default_rng(0)
    network = Network(CODES, 3, Recipe(Axes(3, 10), (tables,), (pins,), 1, 0, 0, in_ram=True), (), rng, kept)
    batches = Batches(CODES, CLASSES, np.arange(len(CODES)), 0, rng)
    polish(network, batches, np.eye(3, dtype=np.float32)[CLASSES], 3.5 / np.sqrt(tables // 3), 4000, rng)
    return network.member()


@pytest.mark.parametrize(("tables", "pins"), [(3, 4), (15, 3), (12, 6)])
def test_sweeps_alone_find_the_thresholds_that_decide_the_classes(tables, pins):
    member = swept(tables, pins)
    scores = TableMembers([member]).scores(CODES.astype(np.uint16), Runs.of([member], 1, 1))[:, 0]
    assert np.array_equal(scores.argmax(axis=1), CLASSES)


def test_a_kept_circuit_keeps_its_pins():
    rng = np.random.default_rng(1)
    old = Network(CODES, 3, Recipe(Axes(3, 10), (12,), (4,), 1, 0, 0, in_ram=True), (), rng).member()
    new = swept(12, 4, old)
    assert new.with_rams([ram.bits for ram in old.rams]) == old != new


def test_a_rise_is_the_difference_that_one_more_count_makes_to_the_loss():
    leads, wanted = np.random.default_rng(0).uniform([[-6], [0]], [[6], [1]], (2, 50)).astype(np.float32)
    others, scale = np.arange(50, dtype=np.uint8) % 4, 0.4

    def loss(counts):
        return -wanted * log_expit(scale * counts) - (1 - wanted) * log_expit(-scale * counts)

    rises = rises_of(leads, leads, others, wanted, np.ones(50, np.float32), ClassLoss(scale))
    assert scale * rises == pytest.approx(loss(leads + np.minimum(others + 1, 3)) - loss(leads + others), abs=2e-3)


def test_members_that_are_trained_together_share_their_comparators(wine_csv, tmp_path, quick_teacher):
    settings = {"network.neuron": "table", "network.hidden": [24], "stream.length": 1, "train.steps": 400}
    build = trained_build(wine_csv, tmp_path, settings | {"ensemble.members": 3, "network.slants": 2})
    first, *others = build.trained.ensemble.members
    assert all((each.comparators, each.slants) == (first.comparators, first.slants) for each in others)
    assert build.report.estimate.cells == pytest.approx(packed(build).cells, rel=0.15)


def test_a_rare_class_is_sampled_often_and_keeps_its_own_weight():
    classes = (np.arange(2000) == 0).astype(np.intp)
    _, rows, weights = Batches(CODES, classes, np.arange(2000), 0, np.random.default_rng(0)).stratified(4000)
    assert np.count_nonzero(rows == 0) > 400
    assert weights[rows == 0].sum() / weights.sum() == pytest.approx(1 / 2000, rel=0.2)
