import json

import pytest

from bitquorum.errors import InputError
from bitquorum.studies.hoeffding import epsilon_after, samples


def test_the_counts_are_the_formulas():
    assert [samples(epsilon, 0.01) for epsilon in (0.05, 0.02, 0.01)] == [1060, 6623, 26_492]
    assert samples(0.05, 0.01, 20) == 423_866
    assert samples(0.05, 0.01, outputs=10) == 1521
    assert epsilon_after(1060, 0.01) <= 0.05 < epsilon_after(1059, 0.01)


@pytest.mark.parametrize(
    "arguments",
    [(0, 0.1), (-1, 0.1), (1e-200, 0.1), (float("nan"), 0.1), (0.1, 0), (0.1, 1), (0.1, 0.1, 0), (0.1, 0.1, 1, 0)],
)
def test_nonsense_is_refused(arguments):
    with pytest.raises(InputError):
        samples(*arguments)


def test_the_command_gives_the_count_and_a_plot(cli, tmp_path):
    document = json.loads(cli("samples", "--epsilon", 0.05, "--delta", 0.01, "--range", 20, "--json")[1])
    assert document["samples"] == 423_866
    assert (tmp_path / document["plots"][0]).read_bytes().startswith(b"\x89PNG")
