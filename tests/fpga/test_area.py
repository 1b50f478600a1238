"""Guards the generator against growing. The design is random, so training has no part in the count."""

import pytest

from bitquorum.fpga.estimate import estimate
from bitquorum.fpga.toolchain import Toolchain
from bitquorum.hdl.cores.ensemble import AxiStreamCore
from bitquorum.hdl.verilog import convert
from tests.designs import random_ensemble

BASELINE_LUTS = 1565


def packed(ensemble, folder):
    (folder / "core.v").write_text(convert(AxiStreamCore(ensemble), "core"))
    toolchain = Toolchain.for_core(ensemble, "12k")
    toolchain.synthesise(folder, folder / "log", ["core.v"], "core")
    return toolchain.pack(folder, folder / "log")


@pytest.fixture(scope="module")
def ensemble():
    return random_ensemble(inputs=16, hidden=(24,), classes=5, members=3, length=128, phases=16, lead=20)


@pytest.fixture(scope="module")
def counts(ensemble, tmp_path_factory):
    return packed(ensemble, tmp_path_factory.mktemp("area"))


def test_a_small_design_stays_within_3_percent_of_its_baseline(counts):
    assert counts.luts <= 1.03 * BASELINE_LUTS, "the generator has grown"
    assert counts.luts >= 0.9 * BASELINE_LUTS, (
        "the generator has shrunk: lower the baseline, so that it guards the gain"
    )


def test_the_estimate_is_within_15_percent(ensemble, counts):
    guess = estimate(ensemble, "85k")
    assert guess.luts == sum(guess.blocks.values()) == pytest.approx(counts.luts, rel=0.15)
    assert guess.ffs == pytest.approx(counts.ffs, rel=0.15)
