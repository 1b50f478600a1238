import numpy as np
import pytest

from bitquorum.model.source import draws
from bitquorum.train.table.draws import member_sources


def test_one_tick_needs_no_sources():
    assert member_sources("lfsr", 10, 3, 1, 1, np.random.default_rng(0)) == ()


@pytest.mark.parametrize("kind", ["lfsr", "sobol"])
@pytest.mark.parametrize("seed", range(3))
def test_no_source_of_a_short_stream_repeats_one_draw_throughout(kind, seed):
    sources = member_sources(kind, 10, 3, 4, 1, np.random.default_rng(seed))
    assert [len(set(draws(source, 1, 4)[0])) for source in sources] == [2] * 4
