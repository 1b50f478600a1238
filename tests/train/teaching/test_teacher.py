import numpy as np
import pandas as pd
import pytest

from bitquorum.data.splits.folds import Folds
from bitquorum.train.teaching.teacher import Teacher
from tests.data.tables import made

X = np.random.default_rng(0).uniform(0, 1, (200, 2))


def test_made_rows_get_the_teachers_answers_and_stay_with_their_parents():
    dataset = made(pd.DataFrame(X), 10 + X[:, 0] - 2 * X[:, 1], hold_out=False)
    teacher = Teacher(dataset.schema, dataset.train, 0)
    rows = teacher.taught(None)
    made_up = rows.take(rows.is_made)
    assert np.std(made_up.targets - (made_up.values @ [1, -2])) < 0.03
    assert set(made_up.groups) == set(dataset.train.groups)
    assert teacher.standard.suits_sums


def test_a_folds_teacher_knows_nothing_of_the_rows_that_it_judges():
    dataset = made(pd.DataFrame(X), np.random.default_rng(1).choice(["a", "b"], len(X)), hold_out=False)
    rows, folds = dataset.train, Folds.of(dataset.schema, dataset.train, 0)
    teacher = Teacher(dataset.schema, rows, 0)
    assert np.mean(teacher.standard.answers.argmax(axis=1) == rows.targets[folds.all_judged()]) < 0.6
    taught = teacher.taught(0)
    assert set(taught.groups) == set(rows.groups[folds.seen(0)])
    assert taught.targets.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_a_class_of_one_row_is_no_obstacle(quick_teacher):
    dataset = made(pd.DataFrame(X[:40]), np.array(["rare", *["usual"] * 39]), hold_out=False)
    assert Teacher(dataset.schema, dataset.train, 0).taught(None).targets.shape[1] == 2
