"""The ECP5's PLL: its arithmetic and its primitive."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, floor
from typing import Any

from amaranth import Instance, Module, Signal, Value
from amaranth.lib import io

from bitquorum.fpga.family import check_reference

INPUT_MHZ, DETECTOR_MHZ, VCO_MHZ, OUTPUT_MHZ = (8, 400), (10, 400), (400, 800), (10, 400)
"""The ECP5's limits. `ecppll` lets the phase detector go down to 3.125 MHz; this keeps to the stricter figure."""
_MOST_DIVIDER, _MOST_FEEDBACK = 128, 80


@dataclass(frozen=True)
class Pll:
    """CLKOP closes the loop and CLKOS drives the design, which reaches more rates than one output can."""

    input_mhz: float
    clki_div: int
    clkfb_div: int
    clkop_div: int
    clkos_div: int

    @property
    def detector_mhz(self) -> float:
        return self.input_mhz / self.clki_div

    @property
    def vco_mhz(self) -> float:
        return self.detector_mhz * self.clkfb_div * self.clkop_div

    @property
    def output_mhz(self) -> float:
        return self.vco_mhz / self.clkos_div

    def circuit(self, platform: Any, clock: Value, locked: Value) -> Module:
        m, feedback = Module(), Signal()
        m.submodules.pin = pin = io.Buffer("i", platform.request(platform.default_clk, dir="-"))
        unused = ("RST", "STDBY", "PHASESEL0", "PHASESEL1", "PHASEDIR", "PHASESTEP", "PHASELOADREG", "PLLWAKESYNC")
        m.submodules.pll = Instance(
            "EHXPLLL",
            # The loop filter's settings are the ones that `ecppll` writes.
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_CLKI_DIV=self.clki_div,
            p_CLKFB_DIV=self.clkfb_div,
            p_FEEDBK_PATH="CLKOP",
            p_CLKOP_ENABLE="ENABLED",
            p_CLKOP_DIV=self.clkop_div,
            p_CLKOP_CPHASE=self.clkop_div - 1,
            p_CLKOS_ENABLE="ENABLED",
            p_CLKOS_DIV=self.clkos_div,
            p_CLKOS_CPHASE=self.clkos_div - 1,
            i_CLKI=pin.i,
            i_CLKFB=feedback,
            o_CLKOP=feedback,
            o_CLKOS=clock,
            o_LOCK=locked,
            **{f"i_{port}": 0 for port in unused},
        )
        return m


def _candidates(input_mhz: float, wanted_mhz: float) -> Iterator[Pll]:
    for clki in range(1, floor(input_mhz / DETECTOR_MHZ[0]) + 1):
        detector = input_mhz / clki
        for clkfb in range(1, min(_MOST_FEEDBACK, floor(OUTPUT_MHZ[1] / detector)) + 1):
            for clkop in range(ceil(VCO_MHZ[0] / detector / clkfb), floor(VCO_MHZ[1] / detector / clkfb) + 1):
                vco = detector * clkfb * clkop
                least, most = ceil(vco / OUTPUT_MHZ[1]), min(_MOST_DIVIDER, floor(vco / OUTPUT_MHZ[0]))
                for clkos in (floor(vco / wanted_mhz), ceil(vco / wanted_mhz)):
                    yield Pll(input_mhz, clki, clkfb, clkop, min(most, max(least, clkos)))


def nearest_pll(input_mhz: float, wanted_mhz: float) -> Pll:
    """Find the dividers that come nearest to `wanted_mhz`. The VCO stays near the middle of its range."""
    check_reference(input_mhz, DETECTOR_MHZ[0], INPUT_MHZ[1])
    return min(
        _candidates(input_mhz, wanted_mhz),
        key=lambda pll: (
            round(abs(pll.output_mhz - wanted_mhz), 6),
            pll.clki_div,
            abs(pll.vco_mhz - 600),
            -pll.clkfb_div,
        ),
    )
