import numpy as np
import pytest

from bitquorum.train.table import multilinear


@pytest.mark.parametrize("fan_in", [2, 4, 6])
def test_the_gradients_equal_finite_differences(fan_in):
    rng = np.random.default_rng(0)
    pins = np.array([rng.choice(7, fan_in, replace=False) for _ in range(3)])
    entries, streams, on_outputs = (rng.random(shape, np.float32) for shape in [(3, 1 << fan_in), (7, 5), (3, 5)])

    def loss():
        return (multilinear.look_up(entries, pins, streams) * on_outputs).sum()

    on_entries, on_pins = multilinear.gradients(entries, pins, streams, on_outputs)
    for values, gradient in [(entries, on_entries), (streams, multilinear.on_streams(on_pins, pins, 7))]:
        for index in np.ndindex(values.shape):
            # The loss is linear in each value, so a step of 1 is exact.
            before = loss()
            values[index] += 1
            assert loss() - before == pytest.approx(gradient[index], abs=1e-4)
            values[index] -= 1
