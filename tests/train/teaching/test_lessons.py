import numpy as np
import pandas as pd
import pytest

from bitquorum.train.teaching.blend import Blend
from bitquorum.train.teaching.lessons import taught_rows
from tests.data.tables import made


def test_made_rows_get_the_teachers_answers_and_stay_with_their_parents():
    x = np.random.default_rng(0).uniform(0, 1, (300, 2))
    dataset = made(pd.DataFrame(x), 10 + x[:, 0] - 2 * x[:, 1], hold_out=False)
    rows, error = taught_rows(dataset.schema, dataset.train, 0)
    made_up = rows.take(rows.is_made)
    assert np.std(made_up.targets - (made_up.values @ [1, -2])) < 0.03
    assert error < 0.01
    assert rows.weights[~rows.is_made].sum() / rows.weights.sum() == pytest.approx(0.25)
    assert set(made_up.groups) == set(dataset.train.groups)


def test_a_teacher_of_noise_knows_that_it_has_learned_nothing():
    rng = np.random.default_rng(0)
    assert Blend.fit(rng.random((200, 2)), rng.normal(size=200), np.arange(200) % 3 == 0, 0).error > 0.8
