import numpy as np
import pytest

from bitquorum.circuit.clocks import Clocks
from bitquorum.fpga.pacing import paced
from bitquorum.model.ensemble import Model
from bitquorum.settings.design import FpgaSettings
from tests.designs import CASES, random_ensemble, random_words


@pytest.mark.parametrize(
    "case", ["tables in one tick", "three members in one tick", "tables with passes and early stop"]
)
def test_a_slower_clock_gives_the_same_answers_in_fewer_clocks(case):
    full = random_ensemble(**CASES[case])
    codes, latencies = random_words(full, 50), []
    for clock_mhz in (400, 200, 100):
        ensemble = paced(full, FpgaSettings(clock_mhz=clock_mhz))
        assert np.array_equal(*(each.pack_answers(Model(each).answer(codes)) for each in (ensemble, full)))
        latencies.append(Clocks.of(ensemble).max_latency)
    assert Clocks.of(full).max_latency >= latencies[0] > latencies[1] > latencies[2]


def test_lanes_keep_their_pipeline():
    ensemble = random_ensemble(**CASES["a parallel vote on lanes"])
    assert paced(ensemble, FpgaSettings(clock_mhz=1)) == ensemble
