"""What each Gowin cell does, as far as Yosys uses it for a core."""

import re
from collections.abc import Callable

from bitquorum.errors import ToolError
from bitquorum.fpga.toggles.gates import add_flip_flop, driven, either, lut, yosys_library
from bitquorum.fpga.toggles.netlist import ONE, Cell, FlipFlop, Netlist, Write

FLIP_FLOPS = "DFF", "DFFE", "DFFR", "DFFRE", "DFFS", "DFFSE"
_ADDS_OR_SUBTRACTS = 2


def _sum(a: int, b: int, adds: int, carry: int) -> int:
    return a ^ b ^ adds ^ 1 ^ carry


def _carry(a: int, b: int, adds: int, carry: int) -> int:
    return either(_sum(a, b, adds, 0), a, carry)


def _adder(netlist: Netlist, cell: Cell) -> None:
    if cell.number("ALU_MODE") != _ADDS_OR_SUBTRACTS:
        raise ToolError("an adder is used in a way that bitquorum cannot simulate. Was core.v edited?")
    pins = [cell.net(pin) for pin in ("I0", "I1", "I3", "CIN")]
    netlist.logic(_sum, pins, driven(netlist, cell.net("SUM")))
    netlist.logic(_carry, pins, driven(netlist, cell.net("COUT")))


def _lut(netlist: Netlist, cell: Cell) -> None:
    netlist.logic(lut(cell.number("INIT")), [cell.net(f"I{k}") for k in range(int(cell.kind[-1]))], cell.net("F"))


def _multiplexer(netlist: Netlist, cell: Cell) -> None:
    netlist.logic(either, [cell.net(pin) for pin in ("S0", "I0", "I1")], cell.net("O"))


def _flip_flop(netlist: Netlist, cell: Cell) -> None:
    sets, enable = int("S" in cell.kind), cell.net("CE") if cell.kind.endswith("E") else ONE
    reset = cell.net("SET" if sets else "RESET")
    add_flip_flop(netlist, FlipFlop(cell.net("D"), cell.net("Q"), sets), enable, reset, sets)


def _small_ram(netlist: Netlist, cell: Cell) -> None:
    for place, (data, output) in enumerate(zip(cell.nets("DI"), cell.nets("DO"), strict=True)):
        start = netlist.new_ram([cell.number(f"INIT_{place}") >> word & 1 for word in range(16)])
        netlist.writes.append(Write(cell.nets("WAD"), start, data, cell.net("WRE")))
        netlist.read(start, cell.nets("RAD"), driven(netlist, output))


CELLS: dict[str, Callable[[Netlist, Cell], object]] = {
    **dict.fromkeys(("LUT1", "LUT2", "LUT3", "LUT4"), _lut),
    **dict.fromkeys(("MUX2_LUT5", "MUX2_LUT6", "MUX2_LUT7", "MUX2_LUT8"), _multiplexer),
    **dict.fromkeys(FLIP_FLOPS, _flip_flop),
    **dict.fromkeys(("RAM16SDP1", "RAM16SDP2", "RAM16SDP4"), _small_ram),
    "ALU": _adder,
    "GND": lambda netlist, cell: netlist.logic(lut(0), [], cell.net("G")),
    "VCC": lambda netlist, cell: netlist.logic(lut(1), [], cell.net("V")),
}


def cell_models() -> dict[str, bytes]:
    """Return Yosys's simulation models of the cells."""
    models = (yosys_library("gowin") / "cells_sim.v").read_bytes()
    # An adder whose inputs are all constant would never wake under Icarus, and so give X.
    woken = rb"reg wake; initial wake = 0; always @* begin if (wake) begin end \1"
    return {"cells.v": re.sub(rb"always @\* begin(\s+case \(ALU_MODE\))", woken, models)}
