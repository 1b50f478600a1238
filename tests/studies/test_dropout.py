import numpy as np
import pytest

from bitquorum.circuit.source import Lfsr
from bitquorum.model.source import masks
from bitquorum.studies.dropout import check_masks, dropout
from bitquorum.train.sources import draw_dropout
from tests.conftest import trained_build


def failed(generator, rate):
    return [verdict.test for verdict in check_masks(generator, 10, rate) if not verdict.passed]


@pytest.mark.parametrize("ticks", [256, 4], ids=["one draw a step", "five draws a step"])
@pytest.mark.parametrize("rate", [k / 16 for k in (1, 3, 4, 5, 8, 13, 15)])
def test_the_hardwares_masks_pass(rate, ticks):
    assert failed(draw_dropout(rate, 10, ticks, np.random.default_rng(0)), rate) == []


@pytest.mark.parametrize(
    ("fault", "test"),
    [
        ({"sixteenths": 5}, "rate of each neuron"),
        ({"run": Lfsr.maximal(31, 1)}, "independence between neurons"),
        ({"run": Lfsr.maximal(5, 4), "seed": 3}, "independence between passes"),
    ],
    ids=["wrong threshold", "no leap", "short register"],
)
def test_a_generator_made_faulty_on_purpose_fails(fault, test):
    assert test in failed(draw_dropout(0.25, 10, 256, np.random.default_rng(0)).model_copy(update=fault), 0.25)


def test_masks_follow_the_register_step_by_step():
    generator = draw_dropout(0.5, 3, 256, np.random.default_rng(0))
    states = [generator.seed]
    while len(states) < 300:
        states.append(generator.run.step(states[-1]))
    assert masks(generator, 100, 3).ravel().tolist() == [state & 15 >= 8 for state in states]


def test_the_masked_mean_converges_within_the_bound_at_the_real_rate():
    study = dropout(range(1, 11), 0.3, 0.5, 0.05, 100)
    assert study.rate == 0.3125
    assert study.missed <= 0.05
    assert study.tensor[-1].median_error < study.tensor[0].median_error / 20
    assert all(point.median_error < point.bound for point in study.tensor)


def test_one_member_with_dropout_gives_disagreement_and_keeps_its_accuracy(tmp_path):
    changes = {"ensemble.members": 1, "ensemble.passes": 8, "network.dropout": 0.2, "ensemble.bootstrap": 0}
    build = trained_build("digits", tmp_path, changes)
    accuracy = build.report.accuracy
    assert "0.2 is rounded to 0.1875" in build.report.training.notes[0]
    assert accuracy.test > 0.95
    assert accuracy.members[0] < accuracy.test < accuracy.unflagged
    network = dropout(
        [1], 0.5, 1, 0.1, 1, (build.trained, build.held_out.words[:60], build.held_out.targets[:60])
    ).network
    assert network[0].score_error / network[4].score_error == pytest.approx(4, rel=0.3)
