import pytest

from bitquorum.threads import side_by_side


def test_results_come_in_the_members_order():
    assert side_by_side(lambda number, advance: number * number, 7, 1, "") == [0, 1, 4, 9, 16, 25, 36]


def test_a_failure_ends_the_members_that_are_still_in_training():
    def train(number, advance):
        if number == 0:
            raise KeyboardInterrupt
        while True:
            advance()

    with pytest.raises(KeyboardInterrupt):
        side_by_side(train, 3, 1, "")
