"""The known boards, and a user's own Amaranth platform."""

import os
import pkgutil
import runpy
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amaranth.build import Attrs
from amaranth_boards.ecp5_5g_evn import ECP55GEVNPlatform
from amaranth_boards.ecpix5 import ECPIX585Platform
from amaranth_boards.icebreaker import ICEBreakerPlatform
from amaranth_boards.resources import LEDResources
from amaranth_boards.tang_nano_9k import TangNano9kPlatform
from amaranth_boards.ulx3s import ULX3S_85F_Platform

from bitquorum.boards.adapters import BL702, FT231X, FT2232H, FT4232H, Adapter
from bitquorum.errors import InputError
from bitquorum.fpga.families import FAMILIES, family_of
from bitquorum.fpga.family import Family
from bitquorum.settings.design import PartName


class Ecpix5Revision3(ECPIX585Platform):
    """The ECPIX-5 from revision r03 on, which has another USB chip."""

    def toolchain_program(self, products: Any, name: str) -> None:
        with products.extract(f"{name}.bit") as bitstream:
            tool = os.environ.get("OPENFPGALOADER", "openFPGALoader")
            subprocess.check_call([tool, "-c", "ft4232", "-m", bitstream])


class TangNano9k(TangNano9kPlatform):
    """The Tang Nano 9K. Its LEDs are in a bank at 1.8 V, which amaranth-boards gives as 3.3 V."""

    resources = (
        *(each for each in TangNano9kPlatform.resources if each.name != "led"),
        *LEDResources(pins="10 11 13 14 15 16", invert=True, attrs=Attrs(IO_TYPE="LVCMOS18")),
    )


KNOWN: dict[str, tuple[type, Adapter]] = {
    "ulx3s-85f": (ULX3S_85F_Platform, FT231X),
    "ecpix5-85": (ECPIX585Platform, FT2232H),
    "ecpix5-85-r03": (Ecpix5Revision3, FT4232H),
    "ecp5-5g-evn": (ECP55GEVNPlatform, FT2232H),
    "icebreaker": (ICEBreakerPlatform, FT2232H),
    "tang-nano-9k": (TangNano9k, BL702),
}


def adapters_of(boards: Iterable[str]) -> set[Adapter]:
    """Return the adapters of those boards that are known, or else of all the known boards."""
    return {KNOWN[name][1] for name in boards if name in KNOWN} or {adapter for _, adapter in KNOWN.values()}


@dataclass(frozen=True)
class Board:
    """An Amaranth platform, with what else is known of its board."""

    name: str
    """This names the board's bitstream, and its part of the report."""
    platform: Any
    """This is a fresh instance, since Amaranth lets it prepare one design only."""
    adapter: Adapter | None = None
    """This is None for a user's own platform."""

    @property
    def part(self) -> PartName:
        """The part that stands for the board's FPGA."""
        return next(part for family in FAMILIES if (part := family.part_like(self.platform)))

    @property
    def family(self) -> Family:
        """The family of the board's FPGA."""
        return family_of(self.part)


def _instance(place: str, class_name: str) -> Any:
    if place.endswith(".py"):
        return runpy.run_path(place)[class_name]()
    sys.path.append(str(Path.cwd()))
    return pkgutil.resolve_name(f"{place}:{class_name}")()


def find_board(name: str) -> Board:
    """Load a board from a known board's name, `package.module:Class` or `file.py:Class`."""
    if name.lower() in KNOWN:
        platform_class, adapter = KNOWN[name.lower()]
        return Board(name.lower(), platform_class(), adapter)
    place, _, class_name = name.rpartition(":")
    if not place or not class_name.isidentifier():
        raise InputError(f'"{name}" is not a board. Use {", ".join(KNOWN)}, or your own platform as file.py:Class')
    try:
        platform = _instance(place, class_name)
    # This runs the user's own code, which may raise anything.
    except Exception as error:
        raise InputError(f"{name} could not be loaded: {type(error).__name__}: {error}") from None
    if not any(family.part_like(platform) for family in FAMILIES):
        raise InputError(f"{name} is not an Amaranth platform for the {' or '.join(each.name for each in FAMILIES)}")
    clock = platform.resources.get((platform.default_clk, 0))
    if clock is None or clock.clock is None or ("uart", 0) not in platform.resources:
        raise InputError(f'{name} needs a `default_clk` with a frequency, and a resource "uart" number 0')
    return Board(class_name, platform)
