import numpy as np
import pytest

from bitquorum.circuit.task import Units
from bitquorum.train.tasks.loss import CountCrossEntropy
from bitquorum.train.tasks.regression import RegressionTrainer

TARGETS = np.random.default_rng(0).normal(size=(50, 2))


def trial_loss(first_error, second_error):
    scores = (TARGETS + np.array([first_error, second_error]))[:, None].repeat(2, axis=1)
    (errors,) = RegressionTrainer().trial_errors([Units(0, 1)] * 2, scores, TARGETS)
    return np.square(errors).sum()


@pytest.mark.parametrize("length", [1, 4])
def test_two_classes_that_are_equally_likely_want_counts_halfway_between_a_tie_and_a_win_for_the_second(length):
    loss, even = CountCrossEntropy(16, length), np.float32([[0.5, 0.5]])
    tie, halfway, win = (loss.gradient(np.float32([[3, 3 + lead / length]]), even)[0, 1] for lead in (0, 0.5, 1))
    assert tie < 0 < win
    assert halfway == pytest.approx(0, abs=1e-6)


def test_the_search_gains_as_much_from_halving_a_small_error_as_a_large_one():
    assert trial_loss(0.005, 1) == pytest.approx(trial_loss(0.01, 0.5))
    assert trial_loss(0.005, 1) == pytest.approx(trial_loss(0.01, 1) / 2)
