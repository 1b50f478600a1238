from itertools import combinations, pairwise

import numpy as np
import pytest

from bitquorum.circuit.pace import FULL, Pace, Step, side_by_side


def test_a_pace_counts_the_clocks_of_any_part_of_a_pipeline():
    pace = Pace(unregistered=(0, 2, 3))
    assert [pace.clocks(steps) for steps in range(6)] == [0, 0, 1, 1, 1, 2]
    assert (pace.first(3), pace.after(3)) == (Pace(unregistered=(0, 2)), Pace(unregistered=(0,)))
    assert FULL.clocks(5) == 5


def test_branches_side_by_side_are_as_slow_as_the_slowest_and_as_wide_as_all():
    assert side_by_side([Step(1, 5), Step(2, 3)], [Step(3, 1)]) == [Step(3, 6), Step(2, 3)]


@pytest.mark.parametrize("seed", range(20))
def test_no_other_choice_of_registers_within_the_delay_takes_fewer_flip_flops(seed):
    rng = np.random.default_rng(seed)
    steps = [Step(int(rng.integers(4)), int(rng.integers(50))) for _ in range(7)]
    levels = rng.integers(1, 7)

    def is_quick_enough(pace):
        ends = [0, *(k + 1 for k in range(7) if pace.is_registered(k))]
        return all(b == a + 1 or sum(each.levels for each in steps[a:b]) <= levels for a, b in pairwise(ends))

    def flip_flops(pace):
        return pace.flip_flops(steps) + pace.clocks(7)

    every = [Pace(unregistered=each) for count in range(7) for each in combinations(range(6), count)]
    found = Pace.within(steps, levels)
    assert found in every
    assert is_quick_enough(found)
    assert flip_flops(found) == min(map(flip_flops, filter(is_quick_enough, every)))
