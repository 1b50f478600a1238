"""What each ECP5 cell does, as far as Yosys uses it for a core."""

from collections.abc import Callable
from functools import cache

from bitquorum.errors import ToolError
from bitquorum.fpga.toggles.gates import add_flip_flop, all_of, driven, either, lut, yosys_library
from bitquorum.fpga.toggles.netlist import ONE, ZERO, Cell, FlipFlop, Netlist, Write

_RAM_ADDRESS_BITS, _BYTE = 14, 9
"""A block RAM's bytes have nine bits."""


@cache
def _half_adder(init: int, ignores_carry: bool) -> tuple[Callable[..., int], Callable[..., int]]:
    """Return the sum and the carry of one half of a CCU2C, as functions of its four pins and the carry into it."""

    def total(a: int, b: int, c: int, d: int, carry: int) -> int:
        return lut(init)(a, b, c, d) ^ (0 if ignores_carry else carry)

    def carry_out(a: int, b: int, c: int, d: int, carry: int) -> int:
        if lut(init)(a, b, c, d) & 1:
            return carry
        return 0 if ignores_carry else lut(init)(a, b, 0, 0)

    return total, carry_out


def _inverted(bit: int) -> int:
    return 1 - bit


def _carry_chain(netlist: Netlist, cell: Cell) -> None:
    carry = cell.net("CIN")
    for half, carry_net in enumerate((netlist.new_net(), driven(netlist, cell.net("COUT")))):
        total, carry_out = _half_adder(cell.number(f"INIT{half}"), cell.text(f"INJECT1_{half}", "YES") == "YES")
        pins = [*(cell.net(f"{pin}{half}") for pin in "ABCD"), carry]
        netlist.logic(total, pins, driven(netlist, cell.net(f"S{half}")))
        carry = netlist.logic(carry_out, pins, carry_net)


def _flip_flop(netlist: Netlist, cell: Cell) -> None:
    enabling, reset_to = cell.text("CEMUX", "1"), int(cell.text("REGSET") == "SET")
    enable, reset = {"1": ONE, "0": ZERO}.get(enabling, cell.net("CE")), cell.net("LSR")
    if enabling == "INV":
        enable = netlist.logic(_inverted, [enable])
    if cell.text("LSRMUX") == "INV":
        reset = netlist.logic(_inverted, [reset])
    add_flip_flop(netlist, FlipFlop(cell.net("DI"), cell.net("Q"), reset_to), enable, reset, reset_to)


def _distributed_ram(netlist: Netlist, cell: Cell) -> None:
    for place, (data, output) in enumerate(zip(cell.nets("DI"), cell.nets("DO"), strict=True)):
        start = netlist.new_ram([cell.number("INITVAL") >> 4 * word + place & 1 for word in range(16)])
        netlist.writes.append(Write(cell.nets("WAD"), start, data, cell.net("WRE")))
        netlist.read(start, cell.nets("RAD"), output)


def _block_ram(netlist: Netlist, cell: Cell) -> None:
    """One port writes and the other reads, with the same width. At 36 bits, they borrow each other's data pins."""
    width = cell.number("DATA_WIDTH_A")
    writer, reader = "AB" if cell.net("WEB") == ZERO else "BA"
    if width != cell.number("DATA_WIDTH_B") or cell.net(f"WE{reader}") != ZERO:
        raise ToolError("a block RAM is used in a way that bitquorum cannot simulate. Was core.v edited?")
    # Each slot of 20 bits in the parameters holds two bytes.
    values = [cell.number(f"INITVAL_{row:02X}") for row in range(64)]
    bits = [value >> 20 * slot + bit & 1 for value in values for slot in range(16) for bit in range(2 * _BYTE)]
    if width < _BYTE:
        bits = [bit for place, bit in enumerate(bits) if place % _BYTE != _BYTE - 1]
    lowest = (width if width < _BYTE else width // _BYTE * 8).bit_length() - 1
    write_at, read_at = (
        [cell.net(f"AD{port}{k}") for k in range(lowest, _RAM_ADDRESS_BITS)] for port in (writer, reader)
    )
    for place in range(width):
        data, output = (
            f"D{way}{'AB'[place // 18] if width == 36 else port}{place % 18}"
            for way, port in (("I", writer), ("O", reader))
        )
        byte_enable = cell.net(f"AD{writer}{place // _BYTE}") if width > _BYTE else ONE
        enable = netlist.logic(all_of, [cell.net(f"CE{writer}"), cell.net(f"WE{writer}"), byte_enable])
        start, q = netlist.new_ram(bits[place::width]), driven(netlist, cell.net(output))
        netlist.writes.append(Write(write_at, start, cell.net(data), enable))
        plain = FlipFlop(netlist.read(start, read_at, netlist.new_net()), q, 0)
        add_flip_flop(netlist, plain, cell.net(f"CE{reader}"), cell.net(f"RST{reader}"), 0)


def _logic(netlist: Netlist, cell: Cell, function: Callable[..., int], *pins: str) -> None:
    netlist.logic(function, [cell.net(pin) for pin in pins], cell.net("Z"))


CELLS: dict[str, Callable[[Netlist, Cell], None]] = {
    "LUT4": lambda netlist, cell: _logic(netlist, cell, lut(cell.number("INIT")), "A", "B", "C", "D"),
    "PFUMX": lambda netlist, cell: _logic(netlist, cell, either, "C0", "BLUT", "ALUT"),
    "L6MUX21": lambda netlist, cell: _logic(netlist, cell, either, "SD", "D0", "D1"),
    "CCU2C": _carry_chain,
    "TRELLIS_FF": _flip_flop,
    "TRELLIS_DPR16X4": _distributed_ram,
    "DP16KD": _block_ram,
}


def cell_models() -> dict[str, bytes]:
    """Return Yosys's simulation models of the cells: `cells.v`, and the files that it includes."""
    library = yosys_library("ecp5")
    models = {path.name: path.read_bytes() for path in sorted(library.glob("*.vh"))}
    models["cells.v"] = b"`define NO_INCLUDES\n" + (library / "cells_sim.v").read_bytes()
    # One model has `$error` outside any process, which Icarus 11 cannot parse.
    return {name: text.replace(b'$error("unsupported', b'initial $error("unsupported') for name, text in models.items()}
