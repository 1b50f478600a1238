"""Reloadable cores against the model, before and after loads."""

import zlib

import pytest

from bitquorum.circuit.weights import WeightsLayout, weights_file
from bitquorum.hdl.cores.ensemble import AxiStreamCore
from bitquorum.hdl.cores.loader import Loader
from bitquorum.hdl.verilog import convert
from bitquorum.sim import cosim, loading
from bitquorum.sim.runner import Circuit, compiled
from bitquorum.sim.simulators import simulator
from tests.designs import random_ensemble, random_words

CONSTANTS = dict(weights=(3, 9), majority=False, members=2, head_starts=(0, 2, 1), review_lead=9)
RELOADABLE = {
    "one tick": dict(pins=4, hidden=(9, 5), in_ram=1, length=1, members=1, sends_scores=False),
    "one tick with every constant": dict(pins=3, hidden=(5,), in_ram=1, length=1, **CONSTANTS),
    "the shortest pipeline": dict(pins=3, hidden=(5,), in_ram=1, length=1, members=1, clock_mhz=1),
    "early stop with every constant": dict(pins=3, hidden=(3,), in_ram=1, length=24, lead=9, **CONSTANTS),
    "two layers in RAM, with passes": dict(pins=5, hidden=(4, 3), in_ram=2, length=20, passes=2, members=1),
}


def simulated(ensemble):
    return compiled(
        Circuit("core", {"core.v": convert(AxiStreamCore(ensemble), "core").encode()}, ()), simulator("icarus")
    )


@pytest.mark.parametrize("case", RELOADABLE)
def test_a_core_starts_as_its_ensemble_and_becomes_the_one_that_is_loaded(case):
    old = random_ensemble(**RELOADABLE[case])
    new, codes = loading.scrambled(old), random_words(old, 24)
    assert WeightsLayout.of(old) == WeightsLayout.of(new)
    with simulated(old) as simulation:
        assert cosim.check(simulation, old, codes, 24).mismatches == []
        assert cosim.check(simulation, new, codes, 24).mismatches != []
        assert cosim.check(simulation, new, codes, 24, weights=weights_file(new)).mismatches == []
        assert loading.check_loads(simulation, old, new, codes) == []


def test_a_loader_that_does_not_wait_for_the_rows_in_the_core_is_caught(monkeypatch):
    monkeypatch.setattr(Loader, "_is_draining", lambda loader, m: loader.accepted & 0)
    old = random_ensemble(pins=4, hidden=(6,), in_ram=1, length=200, members=1)
    with simulated(old) as simulation:
        found = loading.check_loads(simulation, old, loading.scrambled(old), random_words(old, 8))
    assert any("during a load" in line for line in found)


def test_the_file_is_the_circuits_name_then_planes_then_constants_and_a_crc():
    ensemble = random_ensemble(pins=2, hidden=(2,), in_ram=1, length=1, members=1, review_lead=5)
    member = ensemble.members[0].replaced(layers=((((0, 1), 0b0110), ((2,), 0b10)),))
    ensemble = ensemble.replaced(members=(member,))
    body = bytes.fromhex("0123456789abcdef") + bytes([0, 3, 1, 2]) + bytes.fromhex(ensemble.fingerprint)[::-1] + b"\5"
    assert weights_file(ensemble) == body + zlib.crc32(body).to_bytes(4, "little")
