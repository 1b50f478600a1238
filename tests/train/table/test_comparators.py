import numpy as np
import pytest

from bitquorum.model.source import draws
from bitquorum.train.table.axes import Axes, WordAxes
from bitquorum.train.table.comparators import Candidates, member_sources, useful_comparators
from tests.train.test_encoders import whole

CODES = np.random.default_rng(0).integers(8, size=(50, 10)).astype(np.uint16)


def test_one_tick_needs_no_sources():
    assert member_sources("lfsr", CODES, 3, 1, 1, np.random.default_rng(0)) == ()


@pytest.mark.parametrize("kind", ["lfsr", "sobol"])
@pytest.mark.parametrize("seed", range(3))
def test_no_source_of_a_short_stream_repeats_one_draw_throughout(kind, seed):
    sources = member_sources(kind, CODES, 3, 4, 1, np.random.default_rng(seed))
    assert [len(set(draws(source, 1, 4)[0])) for source in sources] == [2] * 4


def test_inputs_of_two_codes_leave_the_others_their_levels():
    with_categories = np.hstack([CODES[:, :2], np.tile(CODES // 4 * 7, 8)])
    widths = [
        member_sources("lfsr", codes, 3, 16, 1, np.random.default_rng(0))[0].bits
        for codes in (CODES[:, :2], with_categories, np.tile(CODES, 8))
    ]
    assert widths == [1, 1, 3]


def test_a_level_lies_halfway_between_codes_that_occur():
    codes = np.array([[0, 3], [31, 4], [31, 20]], np.uint16)
    assert useful_comparators(Axes(5, 2), codes, ()).comparators == ((0, 15), (1, 3), (1, 12))


def test_categories_leave_a_number_all_its_levels():
    codes = np.hstack([np.arange(32)[:, None], np.tile(np.arange(32)[:, None] % 2 * 31, 300)]).astype(np.uint16)
    comparators = useful_comparators(Axes(5, 301), codes, ()).comparators
    assert [each.level for each in comparators if each.input == 0] == list(range(31))


def offered(entry, bits, words):
    axes = WordAxes(bits, 1, (entry,))
    bank = useful_comparators(axes, axes.positions(np.array(words)[:, None] - entry.port.format.least), ())
    return [level + 1 + entry.port.format.least for _, level in bank.comparators], Candidates(bank, axes, (), 1).luts


def test_thresholds_on_words_go_to_round_ones_and_the_roundest_cost_least():
    bounds, luts = offered(whole(0, 100, "u7"), 3, range(101))
    assert bounds == [8, 16, 32, 48, 64, 80, 96]
    assert luts.tolist() == [1, 1, 1, 1, 0, 1, 1]


def test_a_threshold_keeps_clear_of_the_words_on_either_side_of_a_gap():
    (bound,), _ = offered(whole(-1, 1000, "s16"), 5, [-1, 1000])
    assert bound == 512
