import numpy as np
import pytest

from bitquorum.errors import InputError
from tests.data.tables import made, noise


def test_weights_follow_their_rows_and_are_ones_by_default():
    x = np.arange(1, 41) / 2
    dataset = made(x, np.where(x == 3, np.nan, x), weights=x)
    assert all(np.array_equal(part.weights, part.values[:, 0]) for part in (dataset.train, dataset.test))
    assert made(x).train.weights.tolist() == [1] * 30


def test_a_row_of_weight_zero_teaches_nothing():
    x, y = np.append(noise(40), 50), ["a", "b"] * 20 + ["c"]
    weighted, without = made(x, y, weights=[1] * 40 + [0]), made(x[:40], y[:40])
    assert (weighted.schema, weighted.reading) == (without.schema, without.reading)


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1] * 9, "each of 10 rows"), ([1] * 9 + [-1], "row 10 has"), ([np.nan] * 10, "finite"), ([0] * 10, "is zero")],
)
def test_unusable_weights_are_refused(weights, message):
    with pytest.raises(InputError, match=message):
        made(noise(10), weights=weights)
