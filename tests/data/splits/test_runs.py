from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.datasets import load_iris, load_wine
from sklearn.neighbors import KNeighborsRegressor

from bitquorum.data.dataset import make_dataset
from bitquorum.data.files.formats import table_from_arrays
from bitquorum.errors import InputError
from bitquorum.settings.data import DataSettings
from tests.data.tables import made, noise, noted, three_parts

N = 900
RUNS = np.arange(N) // 20
SHUFFLED = np.random.default_rng(0).permutation(N)
TARGETS = {"classes": np.random.default_rng(1).integers(2, size=45)[RUNS], "values": noise(45, seed=1)[RUNS]}


def near_copies(spread=0.05):
    """Each run has its own centre, which says nothing of its target."""
    return pd.DataFrame(noise(45, 5)[RUNS] + spread * noise(N, 5, seed=2), columns=list("abcde"))


def error_left(dataset):
    """The share of the targets' variance that a nearest neighbour leaves, in the luckier of the two splits."""
    fitting, *aside = three_parts(dataset)
    model = KNeighborsRegressor(1).fit(fitting.values, fitting.targets)
    errors = [np.mean((model.predict(each.values) - each.targets) ** 2) for each in aside]
    return min(errors) / dataset.train.targets.var()


def runs_are_whole(dataset, rows):
    known = dict(zip(rows["a"], RUNS, strict=True))
    seen = [{known[value] for value in part.values[:, 0]} for part in three_parts(dataset)]
    return all(seen) and sum(map(len, seen)) == 45


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize(("task", "spread"), [("classes", 0.05), ("classes", 0.6), ("values", 0.05), ("values", 0.6)])
def test_runs_of_near_copies_stay_on_one_side_of_both_splits(task, spread, plain):
    dataset = made(near_copies(spread), TARGETS[task], plain=plain)
    assert runs_are_whole(dataset, near_copies(spread))
    assert noted(dataset, "Neighbouring rows are near copies")


def test_the_guess_can_be_turned_off():
    assert error_left(made(near_copies(), TARGETS["classes"], group=False)) < 0.05


@pytest.mark.parametrize("order", [np.arange(N), SHUFFLED])
def test_a_recurring_number_that_marks_near_copies_is_the_group_whatever_its_name(order):
    dataset = made(near_copies().assign(take=RUNS).iloc[order], TARGETS["classes"][order])
    assert (dataset.reading.group, dataset.reading.used) == ("take", tuple("abcde"))
    assert runs_are_whole(dataset, near_copies())


def test_a_model_keeps_that_number_as_its_input():
    dataset = made(near_copies().assign(take=RUNS), TARGETS["classes"], plain=True, keeps_columns=True)
    assert (dataset.reading.group, dataset.reading.used[-1]) == ("take", "take")
    assert runs_are_whole(dataset, near_copies())


@pytest.mark.parametrize(("clock", "order"), [(20 * np.arange(N), SHUFFLED), (np.arange(N) // 4, np.arange(N))])
def test_a_clock_puts_shuffled_rows_in_order_and_its_ticks_are_not_taken_for_runs(clock, order):
    dataset = made(near_copies().assign(time=clock).iloc[order], TARGETS["classes"][order])
    assert runs_are_whole(dataset, near_copies())


@pytest.mark.parametrize("task", ["three long runs", "values"])
def test_a_recording_that_only_drifts_is_split_by_stretches_of_time(task):
    drift = lfilter([1], [1, -0.97], noise(N, 5), axis=0)
    y = drift[:, 4] if task == "values" else np.arange(N) // 300
    dataset, singly = (made(drift[:, :4], y, group=group) for group in (None, False))
    held = np.flatnonzero(np.isin(drift[:, 0], dataset.test.values[:, 0]))
    assert 0.15 * N < len(held) < 0.35 * N
    assert np.count_nonzero(np.diff(held) > 1) < len(held) / 8
    assert error_left(dataset) > 1.25 * error_left(singly)


def test_rows_with_no_target_are_split_in_runs_too():
    dataset = make_dataset(table_from_arrays(near_copies()), DataSettings(target=False), 0, unsupervised=True)
    known = dict(zip(near_copies()["a"], RUNS, strict=True))
    train, test = ({known[value] for value in rows.values[:, 0]} for rows in (dataset.train, dataset.test))
    assert test
    assert not train & test


def test_tables_that_are_merely_sorted_are_split_row_by_row():
    x, y = load_iris(return_X_y=True)
    assert not noted(made(x, y), "near copies")
    assert not noted(made(np.vstack([x, x + 0.3 * noise(150, 4)]), np.tile(y, 2)), "near copies")
    wine, grape = load_wine(return_X_y=True)
    assert not noted(made(wine, grape == 1), "near copies")
    size = noise(N)
    parts = pd.DataFrame(size[:, None] + 0.3 * noise(N, 4, seed=1)).assign(size=(10 * size).round())
    for order in (np.argsort(size), np.argsort(parts[0])):
        for target in (size + 0.2 * noise(N, seed=2), size.round()):
            dataset = made(parts.iloc[order], target[order], task="regress")
            assert (len(set(dataset.train.groups)), len(dataset.reading.used)) == (len(dataset.train), 5)


def test_the_rows_of_a_test_file_have_their_runs_too(tmp_path):
    rows = near_copies().assign(y=TARGETS["classes"])
    rows[400:].to_csv(tmp_path / "test.csv", index=False)
    groups = made(near_copies()[:400], TARGETS["classes"][:400], test=str(tmp_path / "test.csv")).test.groups
    assert len(set(groups)) > 10
    assert (pd.Series(groups).groupby(RUNS[400:]).nunique() == 1).all()


def test_groups_that_come_beside_the_rows_are_used_and_cannot_be_given_twice():
    table = table_from_arrays(near_copies(spread=9), TARGETS["classes"])
    table = replace(table, groups=pd.Series(RUNS, table.cells[0].index))
    assert runs_are_whole(make_dataset(table, DataSettings(), 0), near_copies(spread=9))
    with pytest.raises(InputError, match="comes with its own groups"):
        make_dataset(table, DataSettings(group="a"), 0)
