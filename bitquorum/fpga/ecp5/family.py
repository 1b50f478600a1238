"""The ECP5's parts, costs and tools."""

from collections.abc import Mapping
from math import ceil
from pathlib import Path
from typing import Any

from amaranth import vendor
from amaranth.build.run import BuildPlan

from bitquorum import process
from bitquorum.circuit.pipeline import Costs
from bitquorum.fpga import yowasp
from bitquorum.fpga.ecp5.cells import CELLS, cell_models
from bitquorum.fpga.ecp5.pll import nearest_pll
from bitquorum.fpga.family import BOARD_TOP, Chip, Counts, Device, Family, Options, planned_options
from bitquorum.settings.design import PartName

_COSTS = Costs(
    adder=lambda bits: 2 * ceil(bits / 2) + 2,  # A chain takes LUTs in pairs, and one pair more to leave it.
    table=lambda pins: 1 << max(0, pins - 4),  # Free multiplexers join two LUTs for five pins, or four for six.
    small_ram=6,
    block_ram_bits=36,
)


def _device(size: int, luts: int, block_rams: int) -> Device:
    """Describe a part for a core alone. That is routed out of context, since it has more ports than a chip has pins."""
    name = f"LFE5U-{size}F"
    arguments = f"--{size}k", "--package", "CABGA381", "--speed", "6", "--out-of-context"
    return Device(
        name=name,
        title=f"{name}, grade 6",
        arguments=arguments,
        luts=luts,
        flip_flops=luts,
        block_rams=block_rams,
        costs=_COSTS,
    )


def _mapping(options: Options) -> str:
    # An enable of its own costs each neuron a LUT, and keeps it from sharing a slice.
    control_sets = "scratchpad -set dfflegalize.mince 4; scratchpad -set dfflegalize.minsrst 2"
    # Unless a circuit is made for wide LUTs, they cost up to 39% more cells for no more speed.
    is_on = {"widelut": options.wide_luts, "dsp": False, "bram": options.block_ram, "lutram": options.small_ram}
    return f"{control_sets}; synth_ecp5 " + " ".join(f"-no{name}" for name, on in is_on.items() if not on)


def _counts(used: Mapping[str, int], log: str) -> Counts:
    luts, flip_flops = used["TRELLIS_COMB"], used["TRELLIS_FF"]
    return Counts(max(luts, flip_flops), luts, flip_flops, used["DP16KD"], used["MULT18X18D"])


def _part_like(platform: Any) -> PartName | None:
    return "85k" if isinstance(platform, vendor.LatticeECP5Platform) and platform.family == "ecp5" else None


def _board_chip(platform: Any, plan: BuildPlan) -> Chip:
    options = planned_options(plan, "nextpnr-ecp5")
    # Amaranth gives the device's own option just before the package.
    device = options[options.index("--package") - 1 : options.index("--speed") + 2]
    return Chip(
        title=f"{platform.device}, grade {platform.speed}",
        arguments=(*device, "--lpf", f"{BOARD_TOP}.lpf"),
        outputs=("--textcfg", f"{BOARD_TOP}.config"),
    )


def _pack_bitstream(plan: BuildPlan, folder: Path, log: Path) -> None:
    yowasp.run("ecppack", planned_options(plan, "ecppack"), folder, log)


def _programmer_file(filename: str, bitstream: bytes) -> bytes:
    if not filename.endswith(".svf"):
        return bitstream
    with process.scratch() as name:
        folder = Path(name)
        (folder / "in.bit").write_bytes(bitstream)
        yowasp.run("ecpunpack", ["in.bit", "config"], folder, folder / "log")
        yowasp.run("ecppack", ["config", "--svf", "out.svf"], folder, folder / "log")
        return (folder / "out.svf").read_bytes()


ECP5 = Family(
    name="ECP5",
    devices={
        "85k": _device(85, luts=83_640, block_rams=208),
        "45k": _device(45, luts=43_848, block_rams=108),
        "25k": _device(25, luts=24_288, block_rams=56),
        # nextpnr offers all of the 25F's cells on this part. These are the ones that it is sold with.
        "12k": _device(12, luts=12_144, block_rams=32),
    },
    mapping=_mapping,
    nextpnr="nextpnr_ecp5",
    placers={"lanes": "static"},
    counts=_counts,
    cells=CELLS,
    flip_flops={"TRELLIS_FF"},
    cell_models=cell_models,
    nearest_pll=nearest_pll,
    part_like=_part_like,
    board_chip=_board_chip,
    bitstream_suffix=".bit",
    pack_bitstream=_pack_bitstream,
    programmer_file=_programmer_file,
)
