import numpy as np
import pytest

from bitquorum.circuit.vote.classes import SerialVote
from bitquorum.circuit.vote.quantiles import SerialQuantiles
from bitquorum.model.vote.classes import VoteModel
from bitquorum.model.vote.quantiles import QuantilesModel


def decide(scores, majority=True, weights=None, review_votes=0, **review):
    voter = SerialVote(majority=majority, weights=weights or (1,) * len(scores), review_votes=review_votes, **review)
    return VoteModel(voter).decide(np.array([[scores]]), np.array([[10]]))


def verdict(*arguments, **options):
    answers = decide(*arguments, **options)
    return tuple(int(answers.by_name()[name][0]) for name in ("class", "votes", "review"))


def test_the_majority_beats_a_higher_sum_unless_scores_are_averaged():
    scores = [[5, 4, 0], [5, 4, 0], [0, 20, 0]]
    assert verdict(scores) == (0, 2, 0)
    assert verdict(scores, majority=False) == (1, 1, 0)


def test_weights_scale_the_scores():
    assert verdict([[5, 4], [0, 9]], majority=False, weights=(10, 1)) == (0, 1, 0)
    assert verdict([[5, 4], [0, 9]], majority=False, weights=(8, 1)) == (1, 1, 0)


def test_a_tied_vote_goes_to_the_higher_sum_among_the_tied_and_then_the_lower_class():
    assert verdict([[9, 0, 8], [0, 10, 9]])[0] == 1
    assert verdict([[0, 9, 1], [0, 1, 9]])[0] == 1
    assert verdict([[3, 7, 7]])[0] == 1


def test_too_few_votes_or_a_wide_range_raises_the_flag():
    scores = [[20, 1], [15, 1], [10, 11]]
    assert verdict(scores, review_votes=2) == (0, 2, 0)
    assert verdict(scores, review_votes=3) == (0, 2, 1)
    assert verdict(scores, review_range=256)[2] == 0  # The range is 10 in 10 ticks.
    assert verdict(scores, review_range=255)[2] == 1


def test_a_small_lead_raises_the_flag_also_for_one_member():
    assert [verdict([[9, 2, 6]], review_lead=lead)[2] for lead in (3, 4)] == [0, 1]
    assert verdict([[5, 4], [5, 4], [0, 20]], review_lead=1) == (0, 2, 1)  # The winner's sum is behind.


def test_the_spread_is_over_the_winning_classes_scores_per_tick():
    assert decide([[1, 20], [2, 10]]).winning_rates().std() == 0.5


@pytest.mark.parametrize("top", [3, 4096], ids=["ties", "distinct"])
@pytest.mark.parametrize("members", [1, 2, 5, 10, 100])
def test_order_statistics_are_numpys(members, top):
    scores = np.random.default_rng(0).integers(top, size=(50, 1, members))
    answers = QuantilesModel(SerialQuantiles()).decide(scores[..., None], np.ones((50, 1), int))
    for name, percent in {"min": 0, "p10": 10, "median": 50, "p90": 90, "max": 100}.items():
        assert np.array_equal(
            answers.by_name()[name], np.percentile(scores[:, 0], percent, axis=1, method="inverted_cdf")
        )


def test_ranks_are_numpys_for_every_count():
    for count in range(1, 1025):
        expected = np.percentile(np.arange(count), [50, 10, 90, 0, 100], method="inverted_cdf")
        assert list(SerialQuantiles.ranks(count).values()) == expected.tolist()
