import numpy as np
import pytest

from bitquorum.calibrate.rank import conformal_rank, rows_needed


@pytest.mark.parametrize(("share", "rows"), [(0.8, 4), (0.8, 12), (0.95, 19), (0.7, 9), (0.5, 1)])
def test_the_rank_is_the_least_that_holds_the_share_of_new_values(share, rows):
    known, new = np.sort(np.random.default_rng(0).random((20_000, rows))), np.random.default_rng(1).random(20_000)
    rank = conformal_rank(share, rows)
    assert np.mean(new <= known[:, rank - 1]) == pytest.approx(rank / (rows + 1), abs=0.01)
    assert (rank - 1) / (rows + 1) < share <= rank / (rows + 1)


@pytest.mark.parametrize("share", [0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1 - 0.03])
def test_fewer_rows_than_are_needed_have_no_such_rank(share):
    needed = rows_needed(share)
    assert conformal_rank(share, needed) == needed
    assert conformal_rank(share, needed - 1) > needed - 1
