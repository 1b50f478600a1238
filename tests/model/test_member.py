import numpy as np
import pytest

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.lanes.layer import Lane, Layer, Neuron, Tap
from bitquorum.circuit.lanes.member import LaneMember
from bitquorum.circuit.source import Lfsr, SobolSource
from bitquorum.circuit.vote.quantiles import SerialQuantiles
from bitquorum.model.ensemble import Model
from bitquorum.model.lanes.layer import fired
from bitquorum.train.sources import directions
from tests.designs import random_ensemble, random_words


def sobol(dimension):
    return SobolSource(bits=4, seed=9, restart=Lfsr.maximal(8, 4), directions=directions(dimension, 4, 8))


def test_a_lane_counts_its_weighted_sum_exactly_when_every_draw_meets_every_phase():
    lane = Lane(taps=[Tap(0, 5), Tap(1, -7)], ones=3)
    layer = Layer(source=sobol(1), neurons=[Neuron(lanes=[lane])], state_bits=0)
    member = LaneMember(inputs=2, source=sobol(0), layers=[layer])
    codes = np.array([[0, 0], [15, 3], [6, 15]], np.uint16)
    by_hand = [5 * a + 7 * (16 - b) + 3 * 16 for a, b in codes.tolist()]
    model = Model(Ensemble(members=[member], passes=1, length=256, voter=SerialQuantiles()))
    assert model.answer(codes).median.tolist() == model.answer_exactly(codes).median.tolist() == by_hand


@pytest.mark.parametrize("state_bits", [2, 3, 6])
@pytest.mark.parametrize(("drive", "density"), [([-1, 0], 0), ([0, 0, 0, 1], 0.25), ([1, -1, 1, 1], 0.5), ([2, 1], 1)])
def test_a_neuron_is_a_clipped_relu(state_bits, drive, density):
    assert fired(np.array(drive * 100, np.int8)[:, None], state_bits).sum() == density * 100 * len(drive)


def test_a_saturated_neuron_recovers_within_its_state_range():
    assert fired(np.array([2] * 50 + [0] * 6, np.int8)[:, None], 3)[-3:, 0].tolist() == [0, 0, 0]


@pytest.mark.parametrize("source", ["lfsr", "sobol"])
def test_long_streams_approach_exact_arithmetic(source):
    ensemble = random_ensemble(hidden=(4, 3), skips=True, length=8192, state_bits=8, source=source, members=2)
    codes = random_words(ensemble, 16)
    ideal = Model(ensemble).answer_exactly(codes).score[:, 0] / 8192
    assert ideal.std() > 0.2
    assert np.abs(Model(ensemble).answer(codes).score[:, 0] / 8192 - ideal).mean() < 0.02


def test_an_answer_depends_on_its_row_alone():
    ensemble = random_ensemble(lead=6, length=48)
    model, codes = Model(ensemble), random_words(ensemble, 9000)
    assert len(model.split(codes)) > 1
    together = model.answer(codes)
    for row in (0, 4500, 8999):
        assert all(
            np.array_equal(values[0], together.by_name()[name][row])
            for name, values in model.answer(codes[row : row + 1]).by_name().items()
        )


def test_a_pass_stops_its_lag_after_the_lead_is_first_reached():
    ensemble = random_ensemble(lead=25, length=48)
    model, codes = Model(ensemble), random_words(ensemble, 40)
    history, answers = np.array([scores[0].copy() for scores in model.running_scores(codes)]), model.answer(codes)
    assert len(set(answers.ticks[:, 0])) > 3
    for row in range(40):
        totals = np.sort(history[..., row].sum(axis=1))
        first = next((t + 1 for t in range(48) if totals[t, -1] - totals[t, -2] >= 25), 48)
        ticks = min(48, first + ensemble.early_stop.lag)
        assert answers.ticks[row, 0] == ticks
        assert np.array_equal(answers.score[row, 0], history[ticks - 1, ..., row])
