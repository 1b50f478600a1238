import numpy as np
import pytest
from scipy.special import log_softmax

from bitquorum.model.member import Runs
from bitquorum.model.table.member import TableMembers
from bitquorum.train.table.axes import Axes
from bitquorum.train.table.batches import Batches
from bitquorum.train.table.coordinate import best_entries, sweep
from bitquorum.train.table.network import Network, Recipe
from bitquorum.train.tasks.loss import CountCrossEntropy

CODES = np.random.default_rng(0).integers(8, size=(2000, 10)).astype(np.float32)
CLASSES = np.where(CODES[:, 7] > 5, 2, (CODES[:, 1] > 3) & (CODES[:, 4] > 1))


def swept(tables, pins, kept=None):
    rng, loss = np.random.default_rng(0), CountCrossEntropy(tables // 3, 1)
    network = Network(CODES, 3, Recipe(Axes(3, 10), (tables,), (pins,), 1, 0, 0, in_ram=True), (), rng, kept)
    for _ in range(4):
        sweep(network, CODES, np.eye(3, dtype=np.float32)[CLASSES], np.ones(len(CODES), np.float32), loss, rng)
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


def test_an_entry_that_no_row_reads_stays():
    addresses, rises = np.array([0, 0, 1], np.uint8), np.array([1, -2, 1], np.float32)
    assert best_entries(np.array([0, 1, 1, 0], np.uint8), addresses, rises).tolist() == [1, 0, 1, 0]


def test_a_rise_is_the_difference_that_one_more_count_makes_to_the_loss():
    rng = np.random.default_rng(0)
    scores, more = rng.integers(6, size=(50, 2)).astype(np.float32), np.array([0, 1])
    loss, first = CountCrossEntropy(9, 1), np.tile(np.float32([1, 0]), (50, 1))
    # The second class must be ahead to win, so it is half a count behind.
    before, after = (
        -log_softmax(1.3 * loss.scale * (each - more / 2), axis=1)[:, 0] for each in (scores, scores + more)
    )
    assert loss.rises(scores, first, 1)(scores[:, 1]) == pytest.approx(after - before, abs=1e-4)


def test_a_rare_class_is_sampled_often_and_keeps_its_own_weight():
    classes = (np.arange(2000) == 0).astype(np.intp)
    _, rows, weights = Batches(CODES, classes, np.arange(2000), 0, np.random.default_rng(0)).stratified(4000)
    assert np.count_nonzero(rows == 0) > 400
    assert weights[rows == 0].sum() / weights.sum() == pytest.approx(1 / 2000, rel=0.2)
