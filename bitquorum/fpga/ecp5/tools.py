"""Synthesis, placement and routing for the ECP5. Every file is named relative to the working folder."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from bitquorum import progress
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.errors import ToolError, ToolTimeoutError
from bitquorum.fpga import yowasp
from bitquorum.fpga.ecp5.parts import DEVICES, Device
from bitquorum.fpga.results import Hop, Resources, Timing, Tools
from bitquorum.settings.design import LARGEST_PART, PartName

NETLIST = "netlist.json"
_CONTROL_SETS = "scratchpad -set dfflegalize.mince 4; scratchpad -set dfflegalize.minsrst 2"
"""An enable of its own costs each neuron a LUT, and keeps it from sharing a slice."""
_LEAST_SECONDS, _SECONDS_PER_LUT = 600, 0.1
"""A route that takes longer than this is not converging. An ordinary one takes less than a tenth of it."""
_EASY_MHZ = 120
"""Most cores meet such a clock when placed for short wires alone, with no ripping up, so that is tried first."""


@dataclass(frozen=True)
class Options:
    """How a circuit is mapped and placed. Multipliers stay off, so the LUT count shows all the logic."""

    wide_luts: bool = False
    """Unless a circuit is made for them, these cost up to 39% more cells for no more speed."""
    lut_ram: bool = False
    """RAM in the LUTs counts as LUTs."""
    block_ram: bool = False
    placer: str = "static"

    @classmethod
    def of(cls, ensemble: Ensemble) -> Self:
        """Return the options that suit an ensemble's core. One that takes a row in every clock has a buffer in RAM."""
        return cls(
            wide_luts=any(each.has_wide_luts for each in ensemble.members),
            lut_ram=ensemble.length == 1 or ensemble.is_reloadable,
            block_ram=ensemble.shape.block_rams > 0,
            placer=ensemble.shape.placer,
        )

    @property
    def for_yosys(self) -> str:
        """The arguments of `synth_ecp5`."""
        is_on = {"widelut": self.wide_luts, "dsp": False, "bram": self.block_ram, "lutram": self.lut_ram}
        return " ".join(f"-no{name}" for name, on in is_on.items() if not on)


@dataclass(frozen=True)
class Part:
    """A device as nextpnr is told of it."""

    name: str
    arguments: tuple[str, ...]
    device: Device | None = None
    """If set, a design must keep to this device's cells as well as to nextpnr's."""


def core_part(name: PartName = LARGEST_PART) -> Part:
    """Return the part for a core alone. It is routed out of context, because it has more ports than a chip has pins."""
    device = DEVICES[name]
    arguments = f"--{name}", "--package", device.package, "--speed", str(device.grade), "--out-of-context"
    return Part(device.title, arguments, device)


def tools(part: Part, seed: int) -> Tools:
    """Name all that a routed result depends on, besides the design."""
    return Tools(
        yosys=yowasp.tool_version("yosys"), nextpnr=yowasp.tool_version("nextpnr_ecp5"), part=part.name, seed=seed
    )


def synthesise(folder: Path, log: Path, sources: Sequence[str], top: str, options: Options, then: str = "") -> None:
    """Map Verilog and RTLIL files to ECP5 cells in `NETLIST`. `then` is any further Yosys commands.

    This starts `log`, which must lie in `folder`.
    """
    mapping = f"{_CONTROL_SETS}; synth_ecp5 {options.for_yosys} -top {top} -json {NETLIST}"
    reading = "; ".join(f"read_{'rtlil' if name.endswith('.il') else 'verilog'} {name}" for name in sources)
    script = f"{reading}; {mapping}; {then}"
    with progress.task("Synthesising with Yosys"):
        # Yosys's standard output ends where ABC starts, so only a log of its own has the rest, and any error there.
        yowasp.run("yosys", ["-q", "-l", str(log.relative_to(folder)), "-p", script], folder, log)


def _nextpnr(folder: Path, log: Path, part: Part, arguments: Sequence[str], seconds: float | None = None) -> Any:
    yowasp.run(
        "nextpnr_ecp5",
        [*part.arguments, "--json", NETLIST, "--report", "nextpnr.json", *arguments],
        folder,
        log,
        seconds,
    )
    return json.loads((folder / "nextpnr.json").read_bytes())


def _resources(report: Any) -> Resources:
    cells = report["utilization"]
    return Resources(
        luts=cells["TRELLIS_COMB"]["used"],
        ffs=cells["TRELLIS_FF"]["used"],
        brams=cells["DP16KD"]["used"],
        dsps=cells["MULT18X18D"]["used"],
        fits=all(cell["used"] <= cell["available"] for cell in cells.values()),
    )


def _critical_path(report: Any, clock: str) -> tuple[Hop, ...]:
    (path,) = (each["path"] for each in report["critical_paths"] if each["from"] == each["to"] == f"posedge {clock}")
    hops, routing = [], 0.0
    for step in path:
        if step["type"] == "routing":
            routing += step["delay"]
        else:
            hops.append(
                Hop(cell=step["to"]["cell"][:120], logic_ns=round(step["delay"], 3), routing_ns=round(routing, 3))
            )
            routing = 0.0
    return tuple(hops)


def pack(folder: Path, log: Path, part: Part) -> Resources:
    """Count the cells, which takes seconds and works even when they exceed the chip."""
    with progress.task("Packing with nextpnr"):
        cells = _resources(_nextpnr(folder, log, part, ["--pack-only"]))
    most = part.device
    is_over = most and (cells.luts > most.luts or cells.ffs > most.flip_flops or cells.brams > most.block_rams)
    return cells.replaced(fits=False) if is_over else cells


def _route(
    folder: Path, log: Path, part: Part, clock_mhz: float, arguments: Sequence[str], seconds: float
) -> tuple[Resources, Timing]:
    """Place and route a design that has one clock, apart from a PLL's reference."""
    with progress.task("Placing and routing with nextpnr"):
        report = _nextpnr(folder, log, part, ["--freq", str(clock_mhz), "--timing-allow-fail", *arguments], seconds)
    if len(report["fmax"]) != 1:
        raise ToolError(f"nextpnr timed {len(report['fmax'])} clocks, and the design should have one")
    ((clock, rates),) = report["fmax"].items()
    # nextpnr derives a PLL's rate itself, and drops a constraint that it cannot place with only a warning.
    if abs(rates["constraint"] / clock_mhz - 1) > 0.005:
        raise ToolError(f"nextpnr timed the clock at {rates['constraint']:.2f} MHz, not at {clock_mhz:.2f} MHz")
    timing = Timing(
        fmax_mhz=round(rates["achieved"], 2),
        target_mhz=clock_mhz,
        met=rates["achieved"] >= clock_mhz,
        critical_path=_critical_path(report, clock),
    )
    return _resources(report), timing


def _route_well_enough(
    route: Callable[[list[str]], tuple[Resources, Timing]], options: Options, clock_mhz: float
) -> tuple[Resources, Timing]:
    """Spend no more effort than the clock needs. `route` takes nextpnr's options for that effort."""
    if clock_mhz <= _EASY_MHZ:
        with suppress(ToolError):
            if (quick := route(["--placer", "heap", "--no-tmdriv"]))[1].met:
                return quick
        progress.say("A quick route has not met timing. Trying again with more effort")
    try:
        return route(["--placer", options.placer, "--tmg-ripup"])
    except ToolTimeoutError:
        # Ripping up slow paths gains up to a quarter of the clock rate, but can go on without end.
        progress.say("Routing had not ended in time. Trying again with less effort")
        return route(["--placer", options.placer])


def implement(
    folder: Path, log: Path, part: Part, options: Options, clock_mhz: float, seed: int, arguments: Sequence[str] = ()
) -> tuple[Resources, Timing | None]:
    """Route `NETLIST` if it fits. If it does not, there is no timing. `arguments` go to the router alone."""
    resources = pack(folder, log, part)
    if not resources.fits:
        return resources, None
    try:
        seconds, given = _LEAST_SECONDS + _SECONDS_PER_LUT * resources.luts, ["--seed", str(seed), *arguments]
        return _route_well_enough(
            lambda effort: _route(folder, log, part, clock_mhz, [*effort, *given], seconds), options, clock_mhz
        )
    except ToolError as error:
        # Cells that share a slice must share control signals, so a nearly full chip can still have no placement.
        if not re.search(r"Unable to (find legal placement|place)|[Ff]ailed to (expand region|route)", str(error)):
            raise
        return resources.replaced(fits=False), None


def simulation_netlist(folder: Path, log: Path, source: str, top: str, options: Options) -> dict[str, bytes]:
    """Return the cells that `synthesise` maps `source` to, as Verilog files that a simulator can compile."""
    # One wire for each bit keeps a simulator from seeing loops through vectors.
    synthesise(folder, log, [source], top, options, "splitnets; opt_clean -purge; write_verilog -noattr netlist.v")
    return yowasp.cell_models() | {"netlist.v": (folder / "netlist.v").read_bytes()}
