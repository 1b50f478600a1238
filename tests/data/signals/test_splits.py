"""No subject, recording or sample lies on both sides of a split."""

import numpy as np
import pandas as pd
import pytest

from bitquorum.data.signals.dataset import load_signal_dataset
from bitquorum.data.signals.splits import split
from bitquorum.settings import design_file

WINDOW = 16


def dataset_of(tmp_path, recordings, length, stride, **columns):
    count, number = recordings * length, np.arange(recordings).repeat(length)
    table = pd.DataFrame({"recording": number, "x": np.random.default_rng(0).integers(999, size=count)})
    table.assign(**{name: make(number) for name, make in columns.items()}).to_csv(tmp_path / "a.csv", index=False)
    changes = {"signal.window": WINDOW, "signal.stride": stride}
    return load_signal_dataset(design_file.load(str(tmp_path / "a.csv"), changes)[1])


def samples_of(rows, reach=0):
    return set((rows.words.stops[:, None] + np.arange(-WINDOW - reach, reach)).ravel())


def spanned(rows):
    return {sample for first, stop in np.unique(rows.spans, axis=0) for sample in range(first, stop)}


def test_subjects_stay_on_one_side_of_both_splits(tmp_path):
    dataset = dataset_of(tmp_path, 48, 40, 4, subject=lambda k: k // 4, label=lambda k: k % 2)
    sides = [*split(dataset.train, True, WINDOW, 0.2, 5, [0])[:2], dataset.test]
    subjects = [set(rows.words.recordings // 4) for rows in sides]
    assert dataset.reading.group == "subject"
    assert all(subjects)
    assert sum(map(len, subjects)) == 12


def test_an_identifier_of_the_class_is_neither_a_channel_nor_the_group(tmp_path):
    dataset = dataset_of(tmp_path, 12, 40, 4, activity_id=lambda k: k % 3, label=lambda k: k % 3)
    assert (dataset.reading.used, dataset.reading.group, set(dataset.test.targets)) == (("x",), None, {0, 1, 2})


@pytest.mark.parametrize("stride", [1, 4, WINDOW])
@pytest.mark.parametrize("label", ["by recording", "in turns", "a value"])
def test_too_few_recordings_are_split_by_time_with_a_gap(stride, label, tmp_path):
    labels = {
        "by recording": (2, lambda k: k),
        "in turns": (1, lambda k: np.arange(len(k)) // 100 % 2),
        "a value": (1, lambda k: np.sin(np.arange(len(k)) / 99)),
    }
    dataset = dataset_of(tmp_path, labels[label][0], 3000, stride, label=labels[label][1])
    fitting, validation, _ = split(dataset.train, label != "a value", WINDOW, 0.15, 5, [0])
    assert 0.15 < len(dataset.test) / dataset.reading.rows < 0.35
    assert any("stretches of time" in note for note in dataset.reading.notes)
    for learned, aside in ((dataset.train, dataset.test), (fitting, validation)):
        assert len(aside)
        # Only the end of a recording may touch the start of the next.
        assert spanned(learned) & samples_of(aside, WINDOW) <= set(range(3000, 3000 + WINDOW))
        assert samples_of(learned) <= spanned(learned)


def test_windows_that_were_cut_with_an_overlap_share_no_sample_across_the_split(tmp_path):
    signals = np.random.default_rng(0).permutation(2000).reshape(2, 1000)
    x = np.lib.stride_tricks.sliding_window_view(signals, 40, axis=1)[:, ::20].reshape(-1, 40, 1)
    np.savez(tmp_path / "x.npz", x=x, y=np.arange(2).repeat(len(x) // 2))
    dataset = load_signal_dataset(design_file.load(str(tmp_path / "x.npz"), {"signal.window": 40})[1])
    ours, theirs = (set(x[rows.words.recordings].ravel()) for rows in (dataset.train, dataset.test))
    assert len(dataset.train) > 2 * len(dataset.test) > 30
    assert not ours & theirs
