import numpy as np
import pytest

from bitquorum.calibrate.band import conformal_band
from bitquorum.calibrate.early_stop import calibrate_early_stop
from bitquorum.calibrate.vote import voting_weights, with_review
from bitquorum.circuit.answers import ValueAnswers
from bitquorum.circuit.task import Units
from bitquorum.errors import InputError
from bitquorum.model.ensemble import Model
from bitquorum.train.lanes.streams import choose_seeds
from tests.conftest import SMALL, trained_build
from tests.designs import random_ensemble, random_words

NOISY = dict(seed=3, inputs=8, hidden=(8,), classes=4, members=2, length=64)


@pytest.mark.parametrize(
    ("share", "passes", "least"), [(0.02, 1, 0.01), (0.05, 1, 0.025), (0.01, 2, 0.0025), (0.05, 2, 0.01)]
)
def test_early_stop_changes_about_the_share_of_new_rows_that_it_was_set_to(share, passes, least):
    """With two passes, even a lead of 1 changes only 1.5% of these rows, so a share of 5% cannot be used up."""
    ensemble = random_ensemble(**NOISY, passes=passes)
    fresh = random_words(ensemble, 1500, seed=99)
    full, changed, ticks = Model(ensemble).answer(fresh).class_, [], []
    for seed in range(12):
        stop, notes = calibrate_early_stop(ensemble, random_words(ensemble, 199, seed), share)
        answers = Model(ensemble.model_copy(update={"early_stop": stop})).answer(fresh)
        changed.append(np.mean(answers.class_ != full))
        ticks.append(answers.ticks.mean())
    assert notes == []
    assert least < np.mean(changed) < 1.25 * share
    assert np.mean(ticks) < 55


def test_n_rows_support_one_in_n_plus_one_and_fewer_run_in_full():
    ensemble = random_ensemble(**NOISY)
    assert calibrate_early_stop(ensemble, random_words(ensemble, 99), 0.01)[0] is not None
    stop, (note,) = calibrate_early_stop(ensemble, random_words(ensemble, 98), 0.01)
    assert stop is None
    assert "needs 99 validation rows" in note


def test_the_report_says_when_the_rows_are_too_few(wine_csv, tmp_path):
    report = trained_build(wine_csv, tmp_path, SMALL | {"stream.early_stop": 0.001}).report
    assert "too few" in report.training.notes[0]
    assert (report.latency.mean_ticks, report.early_stop.changed) == (32, 0)


def test_fast_stops_early_and_stays_accurate(tmp_path):
    report = trained_build("fast", tmp_path, {}).report
    assert report.latency.mean_interval_clocks < 28
    assert report.accuracy.test > 0.96
    assert report.early_stop.changed < 0.03


@pytest.mark.parametrize(("source", "most"), [("lfsr", 0.7), ("sobol", 0.85)])
def test_chosen_seeds_are_quieter_on_new_rows(source, most):
    """Sobol points are evenly spread whatever the seed, so there is less to gain by choosing one.

    Over eight random ensembles, the choice leaves 39 to 71% of the variance with LFSRs, and 74 to 89% with Sobol.
    """
    ensemble = random_ensemble(**NOISY | {"members": 6, "source": source})
    chosen = choose_seeds(ensemble, random_words(ensemble, 64), 24, 64, np.random.default_rng(0))
    fresh = random_words(ensemble, 200, seed=1)
    before, after = (
        (Model(each).answer(fresh).score - Model(each).answer_exactly(fresh).score).var(axis=3).mean()
        for each in (ensemble, chosen)
    )
    assert after < most * before


@pytest.mark.parametrize("share", [0.05, 0.2])
def test_the_lead_flags_about_the_share_of_new_rows_that_it_was_set_to(share):
    ensemble = random_ensemble(**NOISY | {"length": 512, "majority": False, "review_votes": 0})
    voted = [with_review(ensemble, random_words(ensemble, 199, seed), share, False) for seed in range(6)]
    flagged = [Model(each).answer(random_words(ensemble, 1000, seed=99)).review for each in voted]
    assert np.mean(flagged) == pytest.approx(share, rel=0.25)


def test_disagreement_counts_towards_the_flagged_share_unless_its_own_setting_is_given():
    ensemble = random_ensemble(**NOISY | {"length": 512, "majority": False, "members": 3, "review_votes": 3})
    words, fresh = random_words(ensemble, 1000), random_words(ensemble, 2000, seed=99)
    split = np.mean(Model(ensemble).answer(fresh).votes < 3)
    for share, votes in ((split / 2, 2), ((1 + split) / 2, 3)):
        voted = with_review(ensemble, words, share, may_lower_votes=True)
        assert (voted.voter.review_votes == 3) == (votes == 3)
        assert Model(voted).answer(fresh).review.mean() == pytest.approx(share, abs=0.05)
    assert Model(with_review(ensemble, words, split / 2, may_lower_votes=False)).answer(fresh).review.mean() >= split


def test_a_better_member_gets_a_larger_weight():
    classes = np.zeros(100, int)
    choices = (np.arange(100)[:, None] >= [99, 90, 50]).astype(int)
    assert voting_weights(choices[:, None], classes, 2) == (15, 8, 1)


def test_the_band_takes_the_conformal_rank():
    answers = ValueAnswers(*np.zeros((8, 9)))
    band = conformal_band(Units(0, 1), answers, answers, np.arange(1.0, 10), 0.8)
    assert band.floor * band.factor == 8  # The ceiling of 0.8 x (9 + 1).
    with pytest.raises(InputError, match="needs 19 validation rows"):
        conformal_band(Units(0, 1), answers, answers, np.arange(1.0, 10), 0.95)
