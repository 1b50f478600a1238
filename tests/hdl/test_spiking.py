"""Cores of spiking neurons against the model, as they answer and as they learn."""

import numpy as np
import pytest

from bitquorum.circuit.clocks import Clocks
from bitquorum.hdl.spiking import member as circuit
from bitquorum.sim import cosim
from bitquorum.sim.spiking.learning import check_learning
from tests.designs import random_words, spiking_ensemble
from tests.hdl.test_loader import simulated

SPIKING = {
    "usual": {},
    "the least of everything": dict(inputs=1, bits=1, neurons=2, classes=2, members=1, length=2),
    "more classes than clocks": dict(seed=1, neurons=2, classes=40, members=1, length=2),
    "wide neurons": dict(seed=2, inputs=9, bits=7, neurons=4, members=1, length=3, source="sobol"),
    "thresholds that saturate": dict(seed=3, decay=900, neurons=7, members=3, length=2),
    "a head start": dict(seed=4, head_starts=(13, 0), classes=2),
    "no backpressure": dict(seed=5, neurons=8, backpressure=False),
    "no backpressure, and more classes than clocks": dict(neurons=2, classes=20, length=2, backpressure=False),
    "words": dict(seed=6, bits=4, words=True),
    "words and no backpressure": dict(seed=7, bits=5, neurons=2, members=1, length=2, words=True, backpressure=False),
}


@pytest.mark.parametrize("case", SPIKING)
def test_answers_clocks_and_every_weight_after_every_row_equal_the_models(case):
    ensemble = spiking_ensemble(**SPIKING[case])
    codes = random_words(ensemble, 12)
    with simulated(ensemble) as simulation:
        assert cosim.check(simulation, ensemble, codes, 12).mismatches == []
        assert check_learning(simulation, ensemble, codes, rounds=len(codes)).mismatches == []


@pytest.mark.parametrize("rule", ["stepped", "raised"])
def test_a_circuit_that_learns_wrongly_is_caught(rule, monkeypatch):
    monkeypatch.setattr(circuit, rule, lambda *arguments: arguments[0 if rule == "stepped" else 1])
    ensemble = spiking_ensemble()
    with simulated(ensemble) as simulation:
        found = check_learning(simulation, ensemble, random_words(ensemble, 8)).mismatches
    assert np.any(["memory of member" in line for line in found])


def test_the_bench_waits_for_a_core_that_still_writes_its_neurons_back_after_a_reset():
    ensemble = spiking_ensemble(inputs=2, neurons=48, members=1, length=2)
    clocks, rows = Clocks.of(ensemble), cosim.hex_rows(ensemble, random_words(ensemble, 1))
    assert clocks.max_interval > clocks.max_latency
    with simulated(ensemble) as simulation:
        _, after = cosim.play(simulation, ensemble, [cosim.back_to_back("", rows, 2), cosim.back_to_back("", rows)])
    assert (after.fault, len(after.answers)) == (None, 1)
