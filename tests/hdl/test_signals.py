"""Cores for signals against the model, on whole recordings with stalls and resets."""

import pytest

from bitquorum.hdl.cores.ensemble import AxiStreamCore
from bitquorum.hdl.verilog import convert
from bitquorum.sim.runner import Circuit, compiled
from bitquorum.sim.script import PORTS
from bitquorum.sim.signal import cosim
from bitquorum.sim.simulators import simulator
from tests.signal_designs import random_recordings, random_signal_ensemble


def check(circuit_of, model_of):
    path = model_of.signal
    recordings = random_recordings(model_of, [path.window + 6 * path.stride + 1])
    circuit = Circuit("core", {"core.v": convert(AxiStreamCore(circuit_of), "core").encode()}, PORTS)
    with compiled(circuit, simulator("icarus")) as simulation:
        return cosim.check(simulation, model_of, recordings, 7)


@pytest.mark.parametrize("seed", range(16))
def test_a_random_front_end_is_bit_exact_and_free_of_x(seed):
    ensemble = random_signal_ensemble(seed)
    outcome = check(ensemble, ensemble)
    assert outcome.mismatches == []
    assert outcome.answers > 15


def test_a_tap_that_is_one_tick_late_is_found():
    ensemble = random_signal_ensemble(2)
    late = tuple(tap._replace(delay=tap.delay + (number % 8 == 0)) for number, tap in enumerate(ensemble.signal.taps))
    outcome = check(ensemble.replaced(signal=ensemble.signal.replaced(taps=late)), ensemble)
    assert "the window that ends at sample" in outcome.mismatches[0]
