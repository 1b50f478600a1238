import numpy as np

from bitquorum.model.stages.slants import with_slants
from bitquorum.train.table.coordinate.slants import find_slants

RNG = np.random.default_rng(0)
SHARED = RNG.integers(3000, size=2000)
CODES = np.column_stack([SHARED + RNG.integers(64, size=2000), RNG.integers(4096, size=2000), SHARED // 4]).astype(
    np.uint16
)


def found(target, most):
    return find_slants(CODES, (12, 12, 10), target[:, None].astype(np.float32), False, most, np.random.default_rng(0))


def test_a_small_difference_of_two_large_inputs_is_found_with_its_weights():
    target = CODES[:, 0] - 4.0 * CODES[:, 2]
    bank = found(target, 4)
    assert [sorted(term.input for term in slant) for slant in bank.slants] == [[0, 2]]
    assert abs(np.corrcoef(with_slants(bank, CODES)[:, -1], target)[0, 1]) > 0.995


def test_there_is_no_slant_where_one_input_will_do_or_none_is_wanted():
    assert found(CODES[:, 1] / 4096, 4).slants == found(CODES[:, 0] - 4.0 * CODES[:, 2], 0).slants == ()
