"""The iCE40's parts, costs and tools."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from amaranth import vendor
from amaranth.build.run import BuildPlan

from bitquorum.circuit.pipeline import Costs
from bitquorum.fpga import yowasp
from bitquorum.fpga.family import BOARD_TOP, ONLY_THE_CLOCK, Chip, Counts, Device, Family, Options, planned_options
from bitquorum.fpga.ice40.cells import CELLS, FLIP_FLOPS, cell_models
from bitquorum.fpga.ice40.pll import nearest_pll
from bitquorum.settings.design import PartName


def _device(part: str, package: str, cells: int, block_rams: int, register_ns: float, level_ns: float) -> Device:
    name = f"iCE40{part.upper()}"
    costs = Costs(
        adder=lambda bits: bits + 1,
        table=lambda pins: (2 << max(0, pins - 4)) - 1,  # Each further pin takes two tables and a multiplexer.
        small_ram=None,
        block_ram_bits=16,
        register_ns=register_ns,
        level_ns=level_ns,
        unpaired=0.5,
    )
    return Device(
        name=name,
        title=name,
        arguments=(f"--{part}", "--package", package),
        preparation=ONLY_THE_CLOCK,
        luts=cells,
        flip_flops=cells,
        block_rams=block_rams,
        costs=costs,
    )


def _mapping(options: Options) -> str:
    # Eight cells share one enable and one reset, so a signal that controls only a few is better made of logic.
    rams = "" if options.small_ram or options.block_ram else " -nobram"
    return f"scratchpad -set dfflegalize.minsrst 2; synth_ice40 -dffe_min_ce_use 4{rams}"


def _counts(used: Mapping[str, int], log: str) -> Counts:
    """A logic cell holds a LUT, a flip-flop or both. Only the log tells them apart."""
    held = {what: int(count) for count, what in re.findall(r"(\d+) LCs used as (.*)", log)}
    luts, flip_flops = (sum(count for what, count in held.items() if kind in what) for kind in ("LUT4", "DFF"))
    return Counts(used["ICESTORM_LC"], luts, flip_flops, used["ICESTORM_RAM"], used.get("ICESTORM_DSP", 0))


def _part_like(platform: Any) -> PartName | None:
    if not isinstance(platform, vendor.SiliconBluePlatform):
        return None
    return "hx8k" if "HX" in platform.device else "up5k"


def _board_chip(platform: Any, plan: BuildPlan) -> Chip:
    options = planned_options(plan, "nextpnr-ice40")
    # Amaranth gives the device's own option just before the package.
    device = options[options.index("--package") - 1 : options.index("--package") + 2]
    return Chip(
        title=platform.device, arguments=(*device, "--pcf", f"{BOARD_TOP}.pcf"), outputs=("--asc", f"{BOARD_TOP}.asc")
    )


def _pack_bitstream(plan: BuildPlan, folder: Path, log: Path) -> None:
    yowasp.run("icepack", planned_options(plan, "icepack"), folder, log)


ICE40 = Family(
    name="iCE40",
    devices={
        "up5k": _device("up5k", "sg48", cells=5280, block_rams=30, register_ns=4.5, level_ns=3.6),
        "hx8k": _device("hx8k", "ct256", cells=7680, block_rams=32, register_ns=1.8, level_ns=1.45),
    },
    refused={("network.reloadable", True): "its LUTs cannot be written as RAM"},
    mapping=_mapping,
    nextpnr="nextpnr_ice40",
    counts=_counts,
    cells=CELLS,
    flip_flops=FLIP_FLOPS,
    cell_models=cell_models,
    models_block_ram=True,
    nearest_pll=nearest_pll,
    part_like=_part_like,
    board_chip=_board_chip,
    bitstream_suffix=".bin",
    pack_bitstream=_pack_bitstream,
)
