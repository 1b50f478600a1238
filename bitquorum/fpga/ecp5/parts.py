"""The FPGAs that a core can be routed for."""

from dataclasses import dataclass

from bitquorum.settings.design import LARGEST_PART, PartName


@dataclass(frozen=True)
class Device:
    """One part of the ECP5 family, in one package and speed grade."""

    name: str
    luts: int
    flip_flops: int
    block_rams: int
    package: str = "CABGA381"
    grade: int = 6

    @property
    def title(self) -> str:
        """The part's name and speed grade, as reports give them."""
        return f"{self.name}, grade {self.grade}"


DEVICES: dict[PartName, Device] = {
    "85k": Device("LFE5U-85F", luts=83_640, flip_flops=83_640, block_rams=208),
    "45k": Device("LFE5U-45F", luts=43_848, flip_flops=43_848, block_rams=108),
    "25k": Device("LFE5U-25F", luts=24_288, flip_flops=24_288, block_rams=56),
    # nextpnr offers all of the 25F's cells on this part. These are the ones that it is sold with.
    "12k": Device("LFE5U-12F", luts=12_144, flip_flops=12_144, block_rams=32),
}
LARGEST = DEVICES[LARGEST_PART]
