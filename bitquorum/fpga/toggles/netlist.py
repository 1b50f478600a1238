"""A mapped netlist in a form that is quick to simulate: lookup tables, flip-flops and writes to RAM."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

ZERO, ONE = 0, 1
"""These nets are the constants. Yosys numbers all the others from 2."""


def nets_of(bits: Sequence[int | str]) -> list[int]:
    """Number the bits of a wire in Yosys's JSON netlist, where a constant is text."""
    return [ONE if bit == "1" else ZERO if isinstance(bit, str) else bit for bit in bits]


@dataclass(frozen=True)
class Cell:
    """One cell of Yosys's JSON netlist."""

    entry: Mapping[str, Any]

    @property
    def kind(self) -> str:
        """The cell's name in its family's library."""
        return str(self.entry["type"])

    def nets(self, port: str) -> list[int]:
        """Return the nets on a port. One that is constant or unconnected is `ZERO` or `ONE`."""
        return nets_of(self.entry["connections"].get(port) or ["0"])

    def net(self, port: str) -> int:
        """Return the net on a port of one bit."""
        return self.nets(port)[0]

    def on_ports(self, direction: str) -> list[int]:
        """Return the nets, other than constants, on all of the cell's "input" or "output" ports."""
        ports = (port for port, own in self.entry["port_directions"].items() if own == direction)
        return [net for port in ports for net in self.nets(port) if net > ONE]

    def text(self, parameter: str, default: str = "") -> str:
        """Return a parameter that is a word."""
        return str(self.entry["parameters"].get(parameter, default)).strip()

    def number(self, parameter: str) -> int:
        """Return a parameter that is a number. Its unknown bits are 0, as on the chip."""
        return int(self.text(parameter, "0").replace("x", "0"), 2)


class MappedLut(NamedTuple):
    """Drives `output` with the bit at `start` plus the number on its `pins`, lowest first, among the netlist's bits."""

    pins: Sequence[int]
    start: int
    output: int


class Write(NamedTuple):
    """At a clock edge with `enable` set, this stores `data` at `start` plus the number on the `address` nets."""

    address: Sequence[int]
    start: int
    data: int
    enable: int


class FlipFlop(NamedTuple):
    """At each clock edge `q` takes the value of `d`."""

    d: int
    q: int
    first_value: int


@cache
def _entries(function: Callable[..., int], pins: int) -> bytes:
    return bytes(function(*(entry >> pin & 1 for pin in range(pins))) & 1 for entry in range(1 << pins))


@dataclass
class Netlist:
    """A circuit with one clock. Nets are numbers, and some exist only inside a cell."""

    nets: int
    bits: bytearray = field(default_factory=bytearray)
    """The entries of every table and RAM, one to a byte."""
    tables: list[MappedLut] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    flip_flops: list[FlipFlop] = field(default_factory=list)
    _starts: dict[bytes, int] = field(default_factory=dict)

    def new_net(self) -> int:
        """Return a net for use inside a cell."""
        self.nets += 1
        return self.nets - 1

    def new_ram(self, contents: Sequence[int]) -> int:
        """Add a RAM that is one bit wide, and return where it starts."""
        self.bits += bytes(contents)
        return len(self.bits) - len(contents)

    def logic(self, function: Callable[..., int], pins: Sequence[int], output: int | None = None) -> int:
        """Drive a net, or else a new one, with a function of the bits on some others. Return that net."""
        entries = _entries(function, len(pins))
        if entries not in self._starts:
            self._starts[entries] = self.new_ram(entries)
        return self.read(self._starts[entries], pins, self.new_net() if output is None else output)

    def read(self, start: int, address: Sequence[int], output: int) -> int:
        """Drive a net from the RAM that begins at `start`, and return that net."""
        self.tables.append(MappedLut(address, start, output))
        return output

    def in_order(self) -> list[MappedLut]:
        """List the tables so that each comes after those that drive it."""
        drivers = {table.output: table for table in self.tables}
        sorter = TopologicalSorter(
            {net: [pin for pin in table.pins if pin in drivers] for net, table in drivers.items()}
        )
        return [drivers[net] for net in sorter.static_order()]
