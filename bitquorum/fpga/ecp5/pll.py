"""The ECP5's PLL: its arithmetic and its primitive."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, floor

from amaranth import Instance, Signal, Value

from bitquorum.errors import InputError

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

    def instance(self, reference: Value, clock: Value, locked: Value) -> Instance:
        feedback = Signal()
        unused = ("RST", "STDBY", "PHASESEL0", "PHASESEL1", "PHASEDIR", "PHASESTEP", "PHASELOADREG", "PLLWAKESYNC")
        return Instance(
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
            i_CLKI=reference,
            i_CLKFB=feedback,
            o_CLKOP=feedback,
            o_CLKOS=clock,
            o_LOCK=locked,
            **{f"i_{port}": 0 for port in unused},
        )


def _candidates(input_mhz: float, wanted_mhz: float) -> Iterator[Pll]:
    for clki in range(1, floor(input_mhz / DETECTOR_MHZ[0]) + 1):
        detector = input_mhz / clki
        for clkfb in range(1, min(_MOST_FEEDBACK, floor(OUTPUT_MHZ[1] / detector)) + 1):
            for clkop in range(ceil(VCO_MHZ[0] / detector / clkfb), floor(VCO_MHZ[1] / detector / clkfb) + 1):
                vco = detector * clkfb * clkop
                least, most = ceil(vco / OUTPUT_MHZ[1]), min(_MOST_DIVIDER, floor(vco / OUTPUT_MHZ[0]))
                for clkos in (floor(vco / wanted_mhz), ceil(vco / wanted_mhz)):
                    yield Pll(input_mhz, clki, clkfb, clkop, min(most, max(least, clkos)))


def pll_for(input_mhz: float, wanted_mhz: float) -> Pll:
    """Find dividers that give `wanted_mhz` to its second decimal. The VCO stays near the middle of its range."""
    if not DETECTOR_MHZ[0] <= input_mhz <= INPUT_MHZ[1]:
        raise InputError(
            f"the board's clock is {input_mhz:g} MHz, and the PLL needs {DETECTOR_MHZ[0]} to {INPUT_MHZ[1]}"
        )
    best = min(
        _candidates(input_mhz, wanted_mhz),
        key=lambda pll: (
            round(abs(pll.output_mhz - wanted_mhz), 6),
            pll.clki_div,
            abs(pll.vco_mhz - 600),
            -pll.clkfb_div,
        ),
    )
    if abs(best.output_mhz - wanted_mhz) > 0.006:
        raise InputError(
            f"the PLL cannot make {wanted_mhz:g} MHz from this board's {input_mhz:g} MHz. "
            f"The nearest that works is --set fpga.clock_mhz={round(best.output_mhz, 2):g}"
        )
    return best
