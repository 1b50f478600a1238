import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bitquorum.train.table.coordinate.fences import fence_around
from bitquorum.train.table.coordinate.thresholds import bounds_for

SOME_CODES = st.lists(st.integers(0, 4095), min_size=1, max_size=40).map(np.array)


def is_outside(fence, codes):
    passed = (np.array(codes)[:, None] >= fence.bounds).sum(axis=1)
    return fence.entries[(1 << passed) - 1].tolist()


@given(SOME_CODES)
def test_with_enough_bounds_every_two_codes_are_told_apart(codes):
    ranks = np.searchsorted(bounds_for(codes, codes / 4096, 40), np.unique(codes), "right")
    assert ranks.tolist() == list(range(len(ranks)))


def test_few_bounds_serve_both_a_crowd_and_a_long_tail():
    codes = np.append(np.arange(5000) % 50, np.arange(1000, 4000, 30))
    bounds = np.array(bounds_for(codes, codes / 4096, 15))
    assert (len(bounds) <= 15, (bounds < 50).sum() > 3, (bounds > 1000).sum() > 3) == (True, True, True)


@given(SOME_CODES)
def test_no_training_code_is_outside_its_fence(codes):
    assert not any(is_outside(fence_around(codes, 12), codes))


def test_a_fence_shuts_out_both_ends_and_a_hole():
    fence = fence_around(np.r_[1000:1200, 2800:3000], 12)
    assert is_outside(fence, [700, 1100, 2000, 2900, 3300]) == [1, 0, 1, 0, 1]
