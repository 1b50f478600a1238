import numpy as np
import pytest

from bitquorum.train.adam import Adam, learning_rate


def test_steps_follow_the_published_rule():
    gradients = np.random.default_rng(0).standard_normal((20, 3, 5), np.float32)
    values = np.zeros((3, 5), np.float32)
    adam, expected, mean, square = Adam(values), 0, 0, 0
    for step, gradient in enumerate(gradients, 1):
        adam.step(gradient, 0.1)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        expected -= 0.1 * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.99**step))
    np.testing.assert_allclose(values, expected, atol=1e-5)


def test_values_that_share_a_size_move_in_proportion_to_their_gradients():
    values = np.zeros(2, np.float32)
    Adam(values).step(np.float32([1, -4]), 0.1, sizes=np.float32([2, 2]))
    np.testing.assert_allclose(values, [-0.05, 0.2], rtol=1e-5)


def test_the_rate_warms_up_and_then_falls_to_a_hundredth():
    assert [learning_rate(2, done) for done in (0, 0.02, 0.5, 1)] == pytest.approx([0.04, 2, 1.01, 0.02], rel=2e-3)
