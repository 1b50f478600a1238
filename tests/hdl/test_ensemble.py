"""Whole cores against the model. The bench fails on any X or Z, which Icarus alone can show."""

import re

import pytest

from bitquorum.hdl.cores.ensemble import AxiStreamCore
from bitquorum.hdl.verilog import convert
from bitquorum.sim import cosim
from bitquorum.sim.runner import Circuit, compiled
from bitquorum.sim.script import PORTS
from bitquorum.sim.simulators import simulator
from tests.designs import CASES, drawn_case, drawn_table_case, random_ensemble, random_words


def check(case, rows):
    ensemble = random_ensemble(**case)
    circuit = Circuit("core", {"core.v": convert(AxiStreamCore(ensemble), "core").encode()}, PORTS)
    with compiled(circuit, simulator("icarus")) as simulation:
        outcome = cosim.check(simulation, ensemble, random_words(ensemble, rows), rows)
    assert outcome.mismatches == []
    assert outcome.answers > rows + 8


@pytest.mark.parametrize("case", CASES)
def test_a_random_design_is_bit_exact_and_free_of_x(case):
    check(CASES[case], 32)


@pytest.mark.parametrize("seed", range(20))
def test_any_mix_of_features_is_bit_exact(seed):
    check(drawn_case(seed), 4)


@pytest.mark.parametrize("seed", range(20))
def test_any_mix_of_features_is_bit_exact_with_tables(seed):
    check(drawn_table_case(seed), 12)


def test_the_same_design_gives_the_same_plain_verilog():
    first, second = (convert(AxiStreamCore(random_ensemble(**CASES["early stop"])), "core") for _ in range(2))
    assert first == second
    assert ".py" not in first
    assert "TRELLIS" not in first
    assert not re.search(r"\\\S*\[\d+\]", first), "a wire is named like one bit of another"
