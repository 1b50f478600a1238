"""The families that a design or a board can have. `settings.design.PartName` lists the names of their parts."""

from bitquorum.errors import InputError
from bitquorum.fpga.ecp5.family import ECP5
from bitquorum.fpga.family import Family
from bitquorum.fpga.gowin.family import GOWIN
from bitquorum.fpga.ice40.family import ICE40
from bitquorum.settings import design_file
from bitquorum.settings.design import Design, PartName

FAMILIES = ECP5, ICE40, GOWIN
DEVICES = {part: device for family in FAMILIES for part, device in family.devices.items()}


def family_of(part: PartName) -> Family:
    """Return the family that has this part."""
    return next(family for family in FAMILIES if part in family.devices)


def refuse_unbuildable(design: Design, part: PartName | None = None) -> None:
    """Refuse, by name, a setting that cannot be built on the design's part, or on another `part`."""
    part = part or design.fpga.part
    values = design_file.values(design)
    for (key, value), reason in family_of(part).refused.items():
        if values.get(key) == value:
            raise InputError(f"{key} cannot be built on the {DEVICES[part].name}: {reason}. Change it, or the part")
