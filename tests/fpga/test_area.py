"""Guards the generator against growing. The design is random, so training has no part in the count."""

import pytest

from bitquorum.fpga.estimate import estimate
from bitquorum.hdl.cores.ensemble import AxiStreamCore
from bitquorum.hdl.verilog import convert
from tests.designs import TOOLCHAIN, random_ensemble

BASELINE_LUTS = 1565


@pytest.fixture(scope="module")
def ensemble():
    return random_ensemble(inputs=16, hidden=(24,), classes=5, members=3, length=128, phases=16, lead=20)


@pytest.fixture(scope="module")
def luts(ensemble, tmp_path_factory):
    folder = tmp_path_factory.mktemp("area")
    (folder / "core.v").write_text(convert(AxiStreamCore(ensemble), "core"))
    TOOLCHAIN.synthesise(folder, folder / "log", ["core.v"], "core")
    return TOOLCHAIN.pack(folder, folder / "log").luts


def test_a_small_design_stays_within_3_percent_of_its_baseline(luts):
    assert luts <= 1.03 * BASELINE_LUTS, "the generator has grown"
    assert luts >= 0.9 * BASELINE_LUTS, "the generator has shrunk: lower the baseline, so that it guards the gain"


def test_the_estimate_is_within_15_percent(ensemble, luts):
    guess = estimate(ensemble, "85k")
    assert guess.luts == sum(guess.blocks.values()) == pytest.approx(luts, rel=0.15)
