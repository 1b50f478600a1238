import numpy as np
import pandas as pd
import pytest

from tests.data.tables import made, noise

N = 600
RNG = np.random.default_rng(0)
COUNT = np.arange(N)
SHUFFLED = RNG.permutation(N)
CLOCKS = {
    "jittered milliseconds": 1500 + 20 * COUNT + RNG.integers(-2, 3, N),
    "seconds": 0.02 * COUNT,
    "a key": 458 + COUNT,
    "a falling key": 9000 - COUNT,
    "a key with gaps": np.sort(RNG.choice(3 * N, N, replace=False)),
    "times of events": 1.7e9 + RNG.exponential(3, N).cumsum(),
    "times of events since the start": RNG.exponential(3, N).cumsum(),
    "a coarse clock": COUNT // 5,
    "a clock that is reset": 20 * (COUNT % 450),
}
SORTED = {
    "an even sweep": np.linspace(0, 5, N),
    "a sweep of whole numbers": 100 + 10 * COUNT,
    "repeated sweeps": np.tile(np.linspace(0, 5, N // 4), 4),
    "a sorted measurement": np.sort(RNG.normal(20, 4, N)),
    "a sorted and rounded one": np.sort(RNG.integers(18, 80, N)),
}


def logged(runs):
    """Three labels in runs, and two sensors that tell them apart only roughly."""
    labels = COUNT * runs // N % 3
    return {"x": labels + noise(N, seed=1), "y": noise(N, seed=2) - labels}, labels


def standard(values):
    return (values - values.mean()) / values.std()


@pytest.mark.parametrize("runs", [3, 12])
@pytest.mark.parametrize("kind", CLOCKS)
def test_a_clock_beside_labels_in_runs_is_no_input_whatever_its_name(kind, runs):
    sensors, labels = logged(runs)
    assert made({"c": CLOCKS[kind]} | sensors, labels).reading.used == ("x", "y")


@pytest.mark.parametrize("kind", ["jittered milliseconds", "a key"])
def test_shuffling_the_rows_does_not_hide_a_clock(kind):
    sensors, labels = logged(3)
    frame = pd.DataFrame({"c": CLOCKS[kind]} | sensors).iloc[SHUFFLED]
    assert made(frame, labels[SHUFFLED]).reading.used == ("x", "y")


@pytest.mark.parametrize(("name", "kind", "runs"), [("t (s)", "seconds", 2), ("c", "seconds", 20), ("c", "a key", 2)])
def test_a_clock_is_no_input_even_if_nothing_else_tells_the_labels(name, kind, runs):
    assert made({name: CLOCKS[kind], "x": noise(N)}, COUNT * runs // N % 2).reading.used == ("x",)


@pytest.mark.parametrize("kind", ["jittered milliseconds", "seconds", "a key", "times of events"])
def test_a_clock_beside_a_wandering_target_is_no_input(kind):
    level = standard(np.repeat(noise(15), N // 15) + 0.05 * noise(N, seed=1).cumsum())
    assert made({"c": CLOCKS[kind], "x": level + noise(N, seed=2)}, level).reading.used == ("x",)


def test_the_row_numbers_of_a_table_that_is_sorted_by_its_target_are_no_input():
    assert made({"c": COUNT + 7, "x": noise(N)}, np.sort(noise(N, seed=1))).reading.used == ("x",)


TARGETS = {
    "a curve": lambda c, x: np.tanh(c) + 0.05 * noise(N, seed=3),
    "a wave": lambda c, x: np.sin(8 * c) + 0.05 * noise(N, seed=3),
    "a product": lambda c, x: c * x,
    "a threshold": lambda c, x: c > 0.3,
    "a slanted threshold": lambda c, x: c + x > 0,
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("kind", SORTED)
def test_a_real_input_by_which_the_table_is_sorted_is_kept_and_the_rows_are_split_singly(kind, target):
    x = noise(N, seed=1)
    dataset = made({"c": SORTED[kind], "x": x}, TARGETS[target](standard(SORTED[kind]), x))
    assert dataset.reading.used == ("c", "x")
    assert len(set(dataset.train.groups)) == len(dataset.train)


@pytest.mark.parametrize("target", ["a curve", "a threshold"])
@pytest.mark.parametrize("kind", ["an even sweep", "a sorted measurement"])
def test_it_is_kept_also_if_another_input_follows_it(kind, target):
    c = standard(SORTED[kind])
    assert made({"c": SORTED[kind], "x": c + 0.5 * noise(N)}, TARGETS[target](c, None)).reading.used == ("c", "x")


def test_time_is_an_input_of_a_curve_and_of_two_columns_that_rise_alike_the_count_goes():
    curve = np.exp(-COUNT / 200) + 0.02 * noise(N)
    assert made({"time": 0.1 * COUNT, "x": noise(N, seed=1)}, curve).reading.used == ("time", "x")
    assert made({"angle": COUNT, "x": noise(N, seed=1)}, curve).reading.used == ("angle", "x")
    assert made({"index": COUNT, "v": 0.1 * COUNT}, curve).reading.used == ("v",)


@pytest.mark.parametrize("low", [-200, 0])
def test_a_current_that_is_named_id_is_an_input(low):
    current, other = np.random.default_rng(0).integers(low, low + 400, (2, N))
    reading = made({"id": current, "iq": other}, current + other > 2 * low + 400).reading
    assert (reading.used, reading.group) == (("id", "iq"), None)


def test_shuffled_recordings_whose_numbers_follow_their_labels_are_still_recordings():
    reading = made({"id": SHUFFLED // 10, "x": noise(N)}, SHUFFLED < N // 2).reading
    assert (reading.used, reading.group) == (("x",), "id")


def test_a_user_who_picks_the_columns_loses_only_a_clock_that_leaks_and_a_model_loses_none():
    sensors, labels = logged(3)
    columns = {"c": CLOCKS["a key"]} | sensors
    assert made(columns, labels, plain=True).reading.used == ("x", "y")
    assert made(columns, labels[SHUFFLED], plain=True).reading.used == ("c", "x", "y")
    assert made(columns, labels, plain=True, keeps_columns=True).reading.used == ("c", "x", "y")
    assert made(columns, labels, numbers="c").reading.used == ("c", "x", "y")
