import pytest

from bitquorum.train.table import sizes


@pytest.mark.parametrize("length", [1, 16])
@pytest.mark.parametrize("classes", [7, 2, 10])
def test_a_ladder_rises_and_keeps_to_what_the_rows_can_settle(classes, length):
    tables = sizes.ladder(5000, classes, length)
    assert len(tables) > 1
    assert tables == sorted(set(tables))
    assert tables[-1] <= 5000 // 3


def test_a_ladder_has_one_rung_when_there_are_few_rows():
    assert sizes.ladder(8, 3, 1) == [12]


def test_fewer_rows_get_more_noise_and_fewer_steps():
    assert sizes.default_input_noise(1000, 20) > sizes.default_input_noise(50_000, 20)
    assert sizes.default_steps(1000, 10) < sizes.default_steps(50_000, 10)
