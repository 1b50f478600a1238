"""The families that a design or a board can have. `settings.design.PartName` lists the names of their parts."""

from bitquorum.fpga.ecp5.family import ECP5
from bitquorum.fpga.family import Family
from bitquorum.settings.design import PartName

FAMILIES = (ECP5,)
DEVICES = {part: device for family in FAMILIES for part, device in family.devices.items()}


def family_of(part: PartName) -> Family:
    """Return the family that has this part."""
    return next(family for family in FAMILIES if part in family.devices)
