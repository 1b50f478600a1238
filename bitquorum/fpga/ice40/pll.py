"""The iCE40's PLL: its arithmetic and its primitive."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import product
from typing import Any

from amaranth import Instance, Module, Value
from amaranth.lib import io

from bitquorum.fpga.family import check_reference

DETECTOR_MHZ, VCO_MHZ, OUTPUT_MHZ = (10, 133), (533, 1066), (16, 275)
_FILTER_STEPS_MHZ = 0, 17, 26, 44, 66, 101
"""The loop filter's range is the number of these that the phase detector's rate reaches."""
_OWN_PADS = {("SG48", "35")}
"""The PLL takes over the input of this pin of this package, so a clock there must go straight to it."""


@dataclass(frozen=True)
class Pll:
    """With simple feedback, the output is the input times (DIVF + 1), over (DIVR + 1) and two to the power DIVQ."""

    input_mhz: float
    divr: int
    divf: int
    divq: int

    @property
    def detector_mhz(self) -> float:
        return self.input_mhz / (self.divr + 1)

    @property
    def vco_mhz(self) -> float:
        return self.detector_mhz * (self.divf + 1)

    @property
    def output_mhz(self) -> float:
        return self.vco_mhz / (1 << self.divq)

    @property
    def filter_range(self) -> int:
        return bisect_right(_FILTER_STEPS_MHZ, self.detector_mhz)

    def is_allowed(self) -> bool:
        """Say whether every rate is within its limits."""
        rates = (self.detector_mhz, DETECTOR_MHZ), (self.vco_mhz, VCO_MHZ), (self.output_mhz, OUTPUT_MHZ)
        return all(least <= rate <= most for rate, (least, most) in rates)

    def circuit(self, platform: Any, clock: Value, locked: Value) -> Module:
        m, port = Module(), platform.request(platform.default_clk, dir="-")
        if (platform.package, port.io.metadata[0].name) in _OWN_PADS:
            kind, reference = "SB_PLL40_PAD", {"i_PACKAGEPIN": port.io}
        else:
            m.submodules.pin = pin = io.Buffer("i", port)
            kind, reference = "SB_PLL40_CORE", {"i_REFERENCECLK": pin.i}
        m.submodules.pll = Instance(
            kind,
            p_FEEDBACK_PATH="SIMPLE",
            p_DIVR=self.divr,
            p_DIVF=self.divf,
            p_DIVQ=self.divq,
            p_FILTER_RANGE=self.filter_range,
            i_RESETB=1,
            i_BYPASS=0,
            o_PLLOUTGLOBAL=clock,
            o_LOCK=locked,
            **reference,
        )
        return m


def nearest_pll(input_mhz: float, wanted_mhz: float) -> Pll:
    """Find the dividers that come nearest to `wanted_mhz`."""
    check_reference(input_mhz, *DETECTOR_MHZ)
    every = (Pll(input_mhz, *dividers) for dividers in product(range(16), range(128), range(1, 7)))
    return min(filter(Pll.is_allowed, every), key=lambda pll: round(abs(pll.output_mhz - wanted_mhz), 6))
