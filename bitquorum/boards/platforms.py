"""The known boards, and a user's own Amaranth platform."""

import pkgutil
import runpy
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amaranth.vendor import LatticeECP5Platform

from bitquorum.errors import InputError

KNOWN = {
    "ulx3s-85f": "amaranth_boards.ulx3s:ULX3S_85F_Platform",
    "ecpix5-85": "amaranth_boards.ecpix5:ECPIX585Platform",
    "ecp5-5g-evn": "amaranth_boards.ecp5_5g_evn:ECP55GEVNPlatform",
}


@dataclass(frozen=True)
class Board:
    """An Amaranth platform for an ECP5 board."""

    name: str
    """This names the board's bitstream, and its part of the report."""
    platform: Any
    """This is a fresh instance, since Amaranth lets it prepare one design only."""

    @property
    def part(self) -> str:
        return f"{self.platform.device}, grade {self.platform.speed}"


def _instance(place: str, class_name: str) -> Any:
    if place.endswith(".py"):
        return runpy.run_path(place)[class_name]()
    sys.path.append(str(Path.cwd()))
    return pkgutil.resolve_name(f"{place}:{class_name}")()


def find_board(name: str) -> Board:
    """Load a board from a known board's name, `package.module:Class` or `file.py:Class`."""
    place, _, class_name = KNOWN.get(name.lower(), name).rpartition(":")
    if not place or not class_name.isidentifier():
        raise InputError(f'"{name}" is not a board. Use {", ".join(KNOWN)}, or your own platform as file.py:Class')
    try:
        platform = _instance(place, class_name)
    # This runs the user's own code, which may raise anything.
    except Exception as error:
        raise InputError(f"{name} could not be loaded: {type(error).__name__}: {error}") from None
    if not isinstance(platform, LatticeECP5Platform) or platform.family != "ecp5":
        raise InputError(f"{name} is not an Amaranth platform for the ECP5")
    clock = platform.resources.get((platform.default_clk, 0))
    if clock is None or clock.clock is None or ("uart", 0) not in platform.resources:
        raise InputError(f'{name} needs a `default_clk` with a frequency, and a resource "uart" number 0')
    return Board(name.lower() if name.lower() in KNOWN else class_name, platform)
