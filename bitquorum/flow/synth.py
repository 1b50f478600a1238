"""The step that synthesises, places and routes the core alone."""

from math import floor

from bitquorum import progress
from bitquorum.errors import CheckError
from bitquorum.flow.build import CORE, Build
from bitquorum.flow.verilog import core_on_disk
from bitquorum.spec.report import CHIP, CHIP_FFS, CHIP_LUTS, Packed, Resources, Synthesis, Timing
from bitquorum.synth import ecp5
from bitquorum.synth.estimate import estimate

_CLEARLY = 1.2
"""The estimate is seldom out by more than 15%."""
_SHRINK = {
    "encoders": "data.features or data.bits",
    "lanes": "network.fan_in or network.hidden",
    "neurons": "network.hidden, network.lanes or network.state_bits",
    "voter": "ensemble.passes or stream.length",
}


def _advice(build: Build) -> str:
    blocks = estimate(build.trained.ensemble).blocks
    largest = max(blocks, key=lambda block: blocks[block])
    return f"Lower ensemble.members, or {_SHRINK[largest]} (the {largest} take the most)"


def refuse_clear_misfit(build: Build) -> None:
    guess = estimate(build.trained.ensemble)
    if guess.luts > _CLEARLY * CHIP_LUTS or guess.ffs > _CLEARLY * CHIP_FFS:
        raise CheckError(
            f"the design cannot fit: an estimated {guess.luts:,} LUTs and {guess.ffs:,} flip-flops, "
            f"where the {CHIP} has {CHIP_LUTS:,} of each. {_advice(build)}"
        )


def check(build: Build, resources: Resources, timing: Timing | None) -> None:
    """Raise `CheckError`, with the setting to change, unless the design fits and meets timing."""
    if timing is None:
        raise CheckError(
            f"the design does not fit: {resources.luts:,} LUTs and {resources.ffs:,} flip-flops, where the chip has "
            f"{CHIP_LUTS:,} of each. {_advice(build)}"
        )
    if not timing.met:
        raise CheckError(
            f"timing is missed: {timing.fmax_mhz:g} MHz routed, {timing.target_mhz:g} MHz wanted. "
            f"Use --set fpga.clock_mhz={floor(0.95 * timing.fmax_mhz)}, or try another fpga.seed"
        )


def packed_luts(build: Build) -> int:
    """nextpnr's count without placing or routing. Routing does not change it."""
    core, packed = core_on_disk(build), build.report.packed
    if packed is None:
        inputs = build.core_inputs()
        with build.workspace("pack.log") as (folder, log):
            (folder / CORE).write_bytes(core)
            ecp5.synthesise(folder, log, [CORE], build.design.fpga.top)
            build.record(packed=(packed := Packed(inputs=inputs, luts=ecp5.pack(folder, log, ecp5.CORE_PART).luts)))
    return packed.luts


def synth(build: Build) -> None:
    """Route `core.v` for the LFE5U-85F. No fit and missed timing are recorded, and raise `CheckError`."""
    refuse_clear_misfit(build)
    core, fpga = core_on_disk(build), build.design.fpga
    report, tools, inputs = build.report, ecp5.tools(ecp5.CORE_PART, fpga.seed), build.synth_inputs()
    resources, timing = report.resources, report.timing
    if resources and report.tools == tools:
        progress.say("Synthesis: up to date")
    else:
        with build.workspace("synth.log") as (folder, log):
            (folder / CORE).write_bytes(core)
            ecp5.synthesise(folder, log, [CORE], fpga.top)
            resources, timing = ecp5.implement(folder, log, ecp5.CORE_PART, fpga.clock_mhz, fpga.seed)
        build.record(synthesis=Synthesis(inputs=inputs), resources=resources, timing=timing, tools=tools)
    check(build, resources, timing)
