import pytest

from bitquorum.train.table import sizes


@pytest.mark.parametrize("length", [1, 16])
@pytest.mark.parametrize(("inputs", "classes"), [(9, 7), (57, 2), (196, 10)])
def test_a_ladder_rises_and_keeps_to_a_budget(inputs, classes, length):
    luts = [
        sizes.expected_luts(size, inputs, classes, length) for size in sizes.ladder(5000, inputs, classes, length, 700)
    ]
    assert luts == sorted(set(luts))
    assert 350 < luts[-1] <= 700


def test_a_ladder_has_one_rung_when_nothing_fits():
    assert [size.tables for size in sizes.ladder(8, 4, 3, 1, most_luts=1)] == [12]


def test_fewer_rows_get_more_noise_and_fewer_steps():
    assert sizes.default_input_noise(1000, 20) > sizes.default_input_noise(50_000, 20)
    assert sizes.default_steps(1000, 10) < sizes.default_steps(50_000, 10)
