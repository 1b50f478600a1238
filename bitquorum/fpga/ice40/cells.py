"""What each iCE40 cell does, as far as Yosys uses it for a core."""

from collections.abc import Callable

from bitquorum.errors import ToolError
from bitquorum.fpga.toggles.gates import add_flip_flop, all_of, driven, lut, yosys_library
from bitquorum.fpga.toggles.netlist import ONE, ZERO, Cell, FlipFlop, Netlist, Write

FLIP_FLOPS = "SB_DFF", "SB_DFFE", "SB_DFFSR", "SB_DFFSS", "SB_DFFESR", "SB_DFFESS"
_ROW_BITS, _WIDTH = 8, 16
_DATA_PINS = range(16), range(0, 16, 2), range(1, 16, 4), range(3, 16, 8)
"""A block RAM has 256 rows of 16 bits. In each narrower mode it uses fewer data pins, and one more address bit."""


def _majority(*bits: int) -> int:
    return int(sum(bits) >= 2)


def _is_written(enable: int, masked: int) -> int:
    return enable & ~masked


def _flip_flop(netlist: Netlist, cell: Cell) -> None:
    sets, plain = cell.kind.endswith("SS"), FlipFlop(cell.net("D"), cell.net("Q"), 0)
    enable = cell.net("E") if cell.kind.startswith("SB_DFFE") else ONE
    add_flip_flop(netlist, plain, enable, cell.net("S" if sets else "R"), int(sets), reset_needs_enable=True)


def _block_ram(netlist: Netlist, cell: Cell) -> None:
    mode = cell.number("WRITE_MODE")
    if mode != cell.number("READ_MODE"):
        raise ToolError("a block RAM is used in a way that bitquorum cannot simulate. Was core.v edited?")
    rows = [cell.number(f"INIT_{k:X}") >> _WIDTH * row for k in range(16) for row in range(16)]
    writes, reads = (netlist.logic(all_of, [cell.net(f"{port}E"), cell.net(f"{port}CLKE")]) for port in "WR")
    write_at, read_at = (cell.nets(f"{port}ADDR")[: _ROW_BITS + mode] for port in "WR")
    for number, pin in enumerate(_DATA_PINS[mode]):
        columns = range(number << mode, number + 1 << mode)
        start = netlist.new_ram([row >> column & 1 for column in columns for row in rows])
        enable = netlist.logic(_is_written, [writes, ZERO if mode else cell.nets("MASK")[pin]])
        netlist.writes.append(Write(write_at, start, cell.nets("WDATA")[pin], enable))
        plain = FlipFlop(netlist.read(start, read_at, netlist.new_net()), driven(netlist, cell.nets("RDATA")[pin]), 0)
        add_flip_flop(netlist, plain, reads, ZERO, 0)


CELLS: dict[str, Callable[[Netlist, Cell], object]] = {
    "SB_LUT4": lambda netlist, cell: netlist.logic(
        lut(cell.number("LUT_INIT")), [cell.net(f"I{k}") for k in range(4)], cell.net("O")
    ),
    "SB_CARRY": lambda netlist, cell: netlist.logic(
        _majority, [cell.net(pin) for pin in ("I0", "I1", "CI")], cell.net("CO")
    ),
    "SB_RAM40_4K": _block_ram,
    **dict.fromkeys(FLIP_FLOPS, _flip_flop),
}


def cell_models() -> dict[str, bytes]:
    """Return Yosys's simulation models of the cells, without the default values of ports that Verilog-2005 lacks."""
    return {
        "cells.v": b"`define NO_ICE40_DEFAULT_ASSIGNMENTS\n" + (yosys_library("ice40") / "cells_sim.v").read_bytes()
    }
