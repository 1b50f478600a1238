import re
import subprocess
import sys

import pytest

from bitquorum.errors import InputError
from bitquorum.fpga import yowasp
from bitquorum.fpga.ecp5.family import ECP5
from bitquorum.fpga.ecp5.pll import Pll
from bitquorum.fpga.gowin.family import GOWIN
from bitquorum.fpga.ice40.family import ICE40


def nearest(input_mhz, wanted):
    try:
        return ECP5.pll_for(input_mhz, wanted)
    except InputError as error:
        return ECP5.pll_for(input_mhz, float(str(error).rpartition("=")[2]))


@pytest.mark.parametrize("input_mhz", [12, 25, 100])
def test_every_setting_keeps_to_the_chips_limits_and_every_suggestion_works(input_mhz):
    for wanted in [1, *range(10, 401, 13), 400]:
        pll = nearest(input_mhz, wanted)
        assert 10 <= pll.detector_mhz <= 400
        assert 400 <= pll.vco_mhz <= 800
        assert 10 <= pll.vco_mhz / pll.clkop_div <= 400
        assert pll.output_mhz == pytest.approx(max(10, wanted), rel=0.02)
        assert max(pll.clki_div, pll.clkop_div, pll.clkos_div) <= 128
        assert pll.clkfb_div <= 80


@pytest.mark.parametrize(
    ("input_mhz", "wanted"),
    [(25, 100), (25, 150), (100, 100), (100, 175), (12, 96), (12, 100), (25, 133), (100, 137), (12, 77)],
)
def test_ecppll_computes_the_same_rates_and_comes_no_closer_within_our_limits(input_mhz, wanted, tmp_path):
    yowasp.run("ecppll", ["-i", str(input_mhz), "-o", str(wanted)], tmp_path, tmp_path / "log")
    shown = {name: float(value) for name, value in re.findall(r"^(.+): ([\d.]+)", (tmp_path / "log").read_text(), re.M)}
    dividers = [
        int(shown[name]) for name in ("Refclk divisor", "Feedback divisor", "clkout0 divisor", "clkout0 divisor")
    ]
    theirs = Pll(input_mhz, *dividers)
    assert (theirs.vco_mhz, theirs.output_mhz) == pytest.approx(
        (shown["VCO frequency"], shown["clkout0 frequency"]), rel=1e-4
    )
    ours = nearest(input_mhz, wanted)
    # ecppll may run the phase detector slower than we allow, and that alone can bring it closer.
    within_our_limits = theirs.detector_mhz >= 10
    assert abs(ours.output_mhz - wanted) <= (
        abs(theirs.output_mhz - wanted) + 1e-6 if within_our_limits else 0.01 * wanted
    )


def test_an_unreachable_clock_is_refused_with_the_nearest():
    with pytest.raises(InputError, match=r"cannot make 99.7 MHz.*fpga.clock_mhz=100$"):
        ECP5.pll_for(25, 99.7)


@pytest.mark.parametrize(("input_mhz", "wanted"), [(12, 48), (12, 100), (25, 60), (100, 37)])
def test_the_ice40s_settings_are_icepll_s(input_mhz, wanted, tmp_path):
    yowasp.run("icepll", ["-i", str(input_mhz), "-o", str(wanted)], tmp_path, tmp_path / "log")
    shown = dict(re.findall(r"^(DIV.|FILTER_RANGE): +(\d+)", (tmp_path / "log").read_text(), re.M))
    ours = ICE40.nearest_pll(input_mhz, wanted)
    assert list(map(int, shown.values())) == [ours.divr, ours.divf, ours.divq, ours.filter_range]


@pytest.mark.parametrize("wanted", [48, 100, 135])
def test_the_gowins_dividers_are_gowin_pll_s(wanted):
    command = [sys.executable, "-m", "apycula.gowin_pll", "-i", "27", "-o", str(wanted)]
    shown = dict(re.findall(r"\.(IDIV|FBDIV)_SEL\((\d+)\)", subprocess.check_output(command, text=True)))
    ours = GOWIN.nearest_pll(27, wanted)
    assert (int(shown["IDIV"]), int(shown["FBDIV"])) == (ours.divider - 1, ours.multiplier - 1)
    assert 400 < ours.vco_mhz < 1200
