import numpy as np

from bitquorum.train.table.comparators import useful_comparators


def test_a_level_lies_halfway_between_codes_that_occur():
    codes = np.array([[0, 3], [31, 4], [31, 20]], np.uint16)
    assert useful_comparators(codes, ()) == [(0, 15), (1, 3), (1, 12)]


def test_categories_leave_a_number_all_its_levels():
    codes = np.hstack([np.arange(32)[:, None], np.tile(np.arange(32)[:, None] % 2 * 31, 300)]).astype(np.uint16)
    assert [each.level for each in useful_comparators(codes, ()) if each.input == 0] == list(range(31))
