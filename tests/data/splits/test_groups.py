from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitquorum.data.splits.splitting import set_aside
from bitquorum.errors import InputError
from bitquorum.settings import design_file
from tests.data.tables import made, noise, noted, three_parts

RECORDINGS = np.repeat(np.arange(40), 5)
SHUFFLED = np.random.default_rng(0).permutation(200)
WITH_GAPS = np.sort(np.random.default_rng(0).choice(270, 200, replace=False))


def first_inputs_are_apart(dataset):
    """Whether each of the three parts has rows, and no whole part of a first input's value is in two of them."""
    seen = [set(np.floor(part.values[:, 0])) for part in three_parts(dataset)]
    return all(seen) and sum(map(len, seen)) == len(set.union(*seen))


def recorded(name="recording_id", cells=RECORDINGS):
    return {name: cells, "x": RECORDINGS + np.random.default_rng(0).random(200)}


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("recording_id", RECORDINGS),
        ("SubjectID", RECORDINGS * 7 + 1000),
        ("patient", RECORDINGS),
        ("run no.", RECORDINGS),
        ("device", [f"d{each // 8}" for each in RECORDINGS]),
        ("take", [f"R{each:03}" for each in RECORDINGS]),
        ("who", [f"S{each // 2}" for each in RECORDINGS]),
        ("session_id", RECORDINGS + 2**60),
    ],
)
def test_a_repeating_identifier_is_no_input_and_stays_on_one_side_of_both_splits(name, cells):
    dataset = made(recorded(name, cells))
    assert (dataset.reading.group, dataset.reading.used) == (name, ("x",))
    assert first_inputs_are_apart(dataset)
    assert noted(dataset, "data.group = false")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("valid", RECORDINGS),
        ("humid", RECORDINGS),
        ("age", RECORDINGS + 18),
        ("depth", WITH_GAPS),
        ("Id", noise(200)),
        ("patient", RECORDINGS % 2),
        ("type_id", RECORDINGS % 4),
        ("postcode", [f"E{each // 3}" for each in RECORDINGS]),
        ("device", ["phone", "tablet", "laptop", "tv"] * 50),
        (0, np.sort(np.random.default_rng(0).choice(50_000, 200, replace=False))),
    ],
)
def test_a_real_feature_is_not_taken_for_an_identifier(name, cells):
    reading = made({name: cells, 1: noise(200)}).reading
    assert (reading.left_out, reading.group) == ({}, None)


@pytest.mark.parametrize(
    ("name", "cells"), [("year", np.arange(1820, 2020)), (0, np.arange(1820, 2020)), (0, np.arange(200) * 5)]
)
def test_a_column_that_rises_evenly_is_kept_if_the_classes_depend_on_it(name, cells):
    reading = made({name: cells, 1: noise(200)}, np.arange(200) + 50 * noise(200, seed=1) > 100).reading
    assert (reading.left_out, reading.group) == ({}, None)


@pytest.mark.parametrize(("name", "cells"), [(0, WITH_GAPS), (0, WITH_GAPS[SHUFFLED]), ("sample", WITH_GAPS)])
def test_row_numbers_with_gaps_are_left_out(name, cells):
    reading = made({name: cells, 1: noise(200)}).reading
    assert [reason.split(",")[0] for reason in reading.left_out.values()] == ["row numbers"]
    assert reading.group is None


def test_the_settings_decide_what_an_identifier_is_used_for():
    assert made(recorded(), ignore="recording_id").reading.group == "recording_id"
    off, kept = made(recorded(), group=False), made(recorded(), numbers="recording_id")
    assert (off.reading.group, off.reading.used) == (None, ("x",))
    assert not first_inputs_are_apart(off)
    assert (kept.reading.group, kept.reading.used) == (None, ("recording_id", "x"))


def test_plain_guesses_nothing_but_honours_a_given_group():
    assert made(recorded(), plain=True).reading.used == ("recording_id", "x")
    dataset = made(recorded("site"), plain=True, group="Site")
    assert first_inputs_are_apart(dataset)
    assert list(dataset.schema.sources) == ["x"]


def test_the_coarser_of_two_identifiers_is_the_group():
    assert made(recorded() | {"subject_id": RECORDINGS // 4}).reading.group == "subject_id"


def test_rows_with_no_identifier_are_groups_of_their_own():
    dataset = made(recorded(cells=np.where(RECORDINGS < 2, np.nan, RECORDINGS)), hold_out=False)
    assert len(set(dataset.train.groups)) == 10 + 38


def test_too_few_groups_are_refused_if_given_and_noted_if_guessed():
    columns, labels = recorded(cells=RECORDINGS // 20), RECORDINGS // 20
    with pytest.raises(InputError, match=r'"recording_id" \(data\.group\) has 2 groups: too few'):
        made(columns, labels, group="recording_id")
    dataset = made(columns, labels)
    assert (
        dataset.reading.group,
        dataset.reading.used,
    ) == (None, ("x",))
    held = np.flatnonzero(np.isin(columns["x"], dataset.test.values[:, 0]))
    assert 45 <= len(held) <= 55
    assert np.count_nonzero(np.diff(held) > 1) < 4, "stretches of time are held out"
    assert noted(dataset, "too few to split by")


def test_the_group_is_neither_true_nor_the_target():
    with pytest.raises(InputError, match="a column's name, or false"):
        design_file.from_values({"data.group": True})
    with pytest.raises(InputError, match=r"both the target and data\.group"):
        made(recorded(), group="y", target="y")


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_class_is_in_every_part_unless_it_has_one_group(seed):
    dataset = made(recorded(), np.select([RECORDINGS < 1, RECORDINGS < 5], ["lone", "rare"], "usual"), seed=seed)
    fitting, validation, test = (np.bincount(part.targets).tolist() for part in three_parts(dataset))
    assert (fitting[:2], validation[:2], test) == ([5, 10], [0, 5], [0, 5, 45])
    assert noted(dataset, 'All rows of "lone"')


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3)), min_size=2, max_size=60), st.floats(0.05, 0.5))
def test_any_split_keeps_groups_whole_and_rows_of_every_class(rows, share):
    groups, classes = np.array(rows).T
    aside = set_aside(np.random.default_rng(0).permutation(len(rows)), share, groups, classes)
    assert not set(groups[aside]) & set(groups[~aside])
    assert set(classes[~aside]) == set(classes)


def test_without_groups_the_first_quarter_of_the_seeded_order_is_held_out():
    y = noise(40, seed=1)
    assert (
        made(noise(40, 2), y, seed=3).test.targets.tolist()
        == y[np.sort(np.random.default_rng(3).permutation(40)[:10])].tolist()
    )


@pytest.mark.parametrize("plain", [False, True])
def test_copies_of_a_row_stay_on_one_side_of_both_splits(plain):
    dataset = made({"a": RECORDINGS[SHUFFLED], "b": noise(40)[RECORDINGS[SHUFFLED]]}, plain=plain)
    assert first_inputs_are_apart(dataset)
    assert 40 <= len(dataset.test) <= 60


def test_a_repeated_truth_table_is_learned_whole():
    x = np.array(list(product([0, 1], repeat=3)) * 20)
    dataset = made(x, x.sum(axis=1) % 2)
    assert len(np.unique(three_parts(dataset)[0].values, axis=0)) == 8
    assert noted(dataset, "natural")


def test_repeats_of_rare_flags_are_natural():
    assert noted(made((np.random.default_rng(0).random((400, 12)) < 0.1).astype(int)), "natural")


def test_a_row_that_every_recording_holds_does_not_join_them():
    silent = np.arange(200) % 5 == 0
    dataset = made({"recording_id": RECORDINGS} | {k: np.where(silent, 0, noise(200, seed=k)) for k in (1, 2)})
    assert len(set(dataset.test.groups)) == 10


def test_a_test_file_that_overlaps_training_gets_notes(tmp_path):
    frame = pd.DataFrame(recorded() | {"y": np.arange(200) % 2})
    frame[147:].to_csv(tmp_path / "test.csv", index=False)
    dataset = made(frame[:149].drop(columns="y"), test=str(tmp_path / "test.csv"))
    assert noted(dataset, '"recording_id" with 3 of the 53 rows')
    assert noted(dataset, "exact inputs of 2 of the 53 rows")
    assert not noted(made(frame[:145].drop(columns="y"), test=str(tmp_path / "test.csv")), "of data.test")


def test_groups_that_are_too_few_for_the_folds_of_a_trial_are_cut_into_stretches():
    fitting, validation, _ = three_parts(made(recorded(cells=RECORDINGS // 10), group="recording_id"))
    assert not set(fitting.values[:, 0] // 10) & set(validation.values[:, 0] // 10)
    assert len(set(fitting.groups)) == 20
    assert pd.Series(fitting.values[:, 0]).groupby(fitting.groups).agg(np.ptp).max() < 1
