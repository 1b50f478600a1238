"""The GW1N-9's PLL: its arithmetic and its primitive."""

from dataclasses import dataclass
from itertools import product
from typing import Any

from amaranth import Const, Instance, Module, Value
from amaranth.lib import io

from bitquorum.fpga.family import check_reference

DETECTOR_MHZ, VCO_MHZ = (3, 400), (400, 1200)
"""These are the limits of speed grade C6/I5."""
_OUTPUT_DIVIDERS, _MOST_DIVIDER = (2, 4, 8, 16, 32, 48, 64, 80, 96, 112, 128), 64


@dataclass(frozen=True)
class Pll:
    """The output closes the loop, so its own divider only sets the rate of the VCO."""

    input_mhz: float
    divider: int
    multiplier: int
    output_divider: int

    @property
    def detector_mhz(self) -> float:
        return self.input_mhz / self.divider

    @property
    def output_mhz(self) -> float:
        return self.detector_mhz * self.multiplier

    @property
    def vco_mhz(self) -> float:
        return self.output_mhz * self.output_divider

    def is_allowed(self) -> bool:
        """Say whether every rate is within its limits."""
        return self.detector_mhz >= DETECTOR_MHZ[0] and VCO_MHZ[0] < self.vco_mhz < VCO_MHZ[1]

    def circuit(self, platform: Any, clock: Value, locked: Value) -> Module:
        m = Module()
        m.submodules.pin = pin = io.Buffer("i", platform.request(platform.default_clk, dir="-"))
        unused = dict(RESET=1, RESET_P=1, CLKFB=1, FBDSEL=6, IDSEL=6, ODSEL=6, PSDA=4, DUTYDA=4, FDLY=4)
        m.submodules.pll = Instance(
            "rPLL",
            p_DEVICE=platform.family,
            p_FCLKIN=f"{self.input_mhz:g}",
            p_IDIV_SEL=self.divider - 1,
            p_FBDIV_SEL=self.multiplier - 1,
            p_ODIV_SEL=self.output_divider,
            i_CLKIN=pin.i,
            o_CLKOUT=clock,
            o_LOCK=locked,
            **{f"i_{port}": Const(0, bits) for port, bits in unused.items()},
        )
        return m


def nearest_pll(input_mhz: float, wanted_mhz: float) -> Pll:
    """Find the dividers that come nearest to `wanted_mhz`. The VCO stays near the middle of its range."""
    check_reference(input_mhz, *DETECTOR_MHZ)
    dividers = range(1, _MOST_DIVIDER + 1)
    every = (Pll(input_mhz, *each) for each in product(dividers, dividers, _OUTPUT_DIVIDERS))
    return min(
        filter(Pll.is_allowed, every),
        key=lambda pll: (round(abs(pll.output_mhz - wanted_mhz), 6), pll.divider, abs(pll.vco_mhz - sum(VCO_MHZ) / 2)),
    )
