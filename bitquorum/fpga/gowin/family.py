"""The GW1NR-9's costs and tools."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from amaranth import vendor
from amaranth.build.run import BuildPlan

from bitquorum import process
from bitquorum.circuit.pipeline import Costs
from bitquorum.fpga.family import BOARD_TOP, ONLY_THE_CLOCK, Chip, Counts, Device, Family, Options, planned_options
from bitquorum.fpga.gowin.cells import CELLS, FLIP_FLOPS, cell_models
from bitquorum.fpga.gowin.pll import nearest_pll
from bitquorum.settings.design import PartName

_PART, _CLOCK_PIN = "GW1NR-LV9QN88PC6/I5", 52


def _arguments(part: str, constraints: str) -> tuple[str, ...]:
    return "--device", part, "--vopt", "family=GW1N-9C", "--vopt", f"cst={constraints}"


def _mapping(options: Options) -> str:
    # Amaranth gives a board's pins their buffers, and a core alone has no pins.
    is_on = {"iopads": False, "widelut": options.wide_luts, "dsp": False, "bram": False, "lutram": options.small_ram}
    control_sets = "scratchpad -set dfflegalize.minsrst 2"
    return f"{control_sets}; synth_gowin " + " ".join(f"-no{name}" for name, on in is_on.items() if not on)


def _counts(used: Mapping[str, int], log: str) -> Counts:
    luts = used["LUT4"]  # This includes the LUTs that adders and RAMs take up.
    return Counts(max(luts, used["DFF"]), luts, used["DFF"], used["BSRAM"], used["MULT18X18"])


def _part_like(platform: Any) -> PartName | None:
    is_known = isinstance(platform, vendor.GowinPlatform) and platform.family in ("GW1N-9C", "GW1NR-9C")
    return "gw1nr-9" if is_known else None


def _board_chip(platform: Any, plan: BuildPlan) -> Chip:
    # Amaranth's own commands are for a nextpnr that no longer exists.
    outputs = "--write", f"{BOARD_TOP}.pnr.json"
    return Chip(title=platform.part, arguments=_arguments(platform.part, f"{BOARD_TOP}.cst"), outputs=outputs)


def _pack_bitstream(plan: BuildPlan, folder: Path, log: Path) -> None:
    command = [sys.executable, "-P", "-m", "apycula.gowin_pack", *planned_options(plan, "gowin_pack")]
    process.run("gowin_pack", command, folder, log)


GOWIN = Family(
    name="GW1N-9",
    devices={
        "gw1nr-9": Device(
            name="GW1NR-9",
            title=_PART,
            arguments=_arguments(_PART, "clock.cst"),
            preparation=f"{ONLY_THE_CLOCK}; iopadmap -inpad IBUF O:I",
            files={"clock.cst": f'IO_LOC "clk" {_CLOCK_PIN};\n'},
            luts=8640,
            flip_flops=6480,
            block_rams=26,
            costs=Costs(
                adder=lambda bits: bits + 2,
                table=lambda pins: 1 << max(0, pins - 4),
                small_ram=6,
                block_ram_bits=36,
                register_ns=1.5,
                level_ns=1.5,
            ),
        )
    },
    refused={("network.neuron", "spiking"): "spiking neurons need block RAM, which bitquorum cannot check there"},
    mapping=_mapping,
    nextpnr="nextpnr_himbaechel_gowin",
    counts=_counts,
    cells=CELLS,
    flip_flops=FLIP_FLOPS,
    cell_models=cell_models,
    nearest_pll=nearest_pll,
    part_like=_part_like,
    board_chip=_board_chip,
    bitstream_suffix=".fs",
    pack_bitstream=_pack_bitstream,
)
