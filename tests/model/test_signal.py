"""The model of a core for signals."""

import numpy as np
import pytest
from scipy.signal import lfilter

from bitquorum.circuit.stages.filters import Comb, FrameSum, Resonator, Smoother
from bitquorum.model.ensemble import Model
from bitquorum.model.stages.filters import running
from bitquorum.signals.banks import TUNINGS
from tests.signal_designs import answers_by_recording, random_recordings, random_signal_ensemble


def run(stage, values, frame=1):
    return [band[:, 0] for band in running(stage, frame, 1)(np.array(values, np.int32)[:, None])]


def test_a_comb_and_a_frame_give_the_sums_that_they_are_named_for():
    values = [5, -3, 8, 1, -7, 2]
    assert run(Comb(source=0, delay=2, subtracts=True), values)[0].tolist() == [0, 5, -3, 3, 4, -15]
    assert run(Comb(source=0, delay=1, subtracts=False, halves=True), values)[0].tolist() == [0, 2, 1, 2, 4, -3]
    assert run(FrameSum(source=0, of_magnitudes=True), values, 3)[0].tolist() == [5 + 2, 1 + 6]
    assert run(FrameSum(source=0, of_magnitudes=False), values, 3)[0].tolist() == [2, -6]


def test_a_smoother_settles_on_a_steady_level_exactly():
    average, rest = run(Smoother(source=0, shift=4), [-1234] * 300)
    assert (average[-1], rest[-1], rest[1]) == (-1234, 0, -1234)


@pytest.mark.parametrize(("powers", "damping"), TUNINGS)
def test_a_resonator_follows_its_equation_and_its_worst_input_does_not_overflow_it(powers, damping):
    stage, taps = Resonator(source=0, powers=powers, damping=damping), [0, 0, 1]
    poles = [1, -stage.feedback, stage.decay]
    worst = np.where(lfilter(taps, poles, np.eye(600)[0])[::-1] > 0, -512, 511)
    (band,), (bits,) = run(stage, worst), stage.widths(10, 1)
    assert band == pytest.approx(lfilter(taps, poles, worst), abs=0.01 * np.abs(band).max())
    assert 2 ** (bits - 3) < np.abs(band).max() < 2 ** (bits - 1)


@pytest.mark.parametrize("seed", range(8))
def test_answers_do_not_depend_on_how_recordings_are_batched_or_cut(seed, monkeypatch):
    ensemble = random_signal_ensemble(seed)
    window = ensemble.signal.window
    windows = random_recordings(ensemble, [3 * window + 1, window - 1, window, 900, window + 2, 2 * window])
    expected = answers_by_recording(ensemble, windows)
    assert len(set(expected)) > 1
    assert ensemble.pack_answers(Model(ensemble).answer(windows)) == expected
    monkeypatch.setattr("bitquorum.model.signal.scores._SAMPLES_AT_ONCE", 50)
    assert ensemble.pack_answers(Model(ensemble).answer(windows[::3].trimmed())) == expected[::3]
