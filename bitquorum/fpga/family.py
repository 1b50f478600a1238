"""What an FPGA family must say of itself. Each has a folder that fills in one `Family`."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from amaranth import Instance, Value
from amaranth.build.run import BuildPlan

from bitquorum.circuit.pipeline import Costs
from bitquorum.fpga.toggles.netlist import Cell, Netlist
from bitquorum.fpga.yowasp import Tool
from bitquorum.settings.design import PartName

BOARD_TOP = "bitquorum_board"
"""The top module on a board, after which Amaranth names its files."""


@dataclass(frozen=True, kw_only=True)
class Chip:
    """An FPGA as reports name it, and as nextpnr is told of it."""

    title: str
    arguments: tuple[str, ...]
    outputs: tuple[str, ...] = ()
    """Further arguments, with which the router writes what a bitstream is packed from."""


@dataclass(frozen=True, kw_only=True)
class Device(Chip):
    """A chip that `fpga.part` can name, with the cells that a design may use."""

    name: str
    luts: int
    flip_flops: int
    block_rams: int


@dataclass(frozen=True)
class Options:
    """What a circuit needs of the mapping besides plain LUTs. Multipliers stay off, so the LUTs show all the logic."""

    wide_luts: bool = False
    lut_ram: bool = False
    block_ram: bool = False


class Pll(Protocol):
    """The settings of a PLL."""

    @property
    def output_mhz(self) -> float: ...

    def instance(self, reference: Value, clock: Value, locked: Value) -> Instance:
        """Return the primitive, which reads `reference` and drives the other two."""


@dataclass(frozen=True)
class Family:
    """All that differs from one family of FPGAs to another."""

    name: str
    devices: Mapping[PartName, Device]
    costs: Costs
    mapping: Callable[[Options], str]
    """This gives the Yosys commands that map logic and RAM to cells. The last one is given `-top` and `-json`."""
    nextpnr: Tool
    placers: Mapping[str, str]
    """The placer for each kind of neuron that another one suits better than nextpnr's "heap"."""
    counted_as: Mapping[str, str]
    """The names under which nextpnr reports `luts`, `ffs`, `brams` and `dsps`."""
    cells: Mapping[str, Callable[[Netlist, Cell], object]]
    """For each kind of cell, a function that adds what such a cell does to a netlist, for counting toggles."""
    flip_flops: Collection[str]
    """The kinds of cell that are flip-flops."""
    cell_models: Callable[[], dict[str, bytes]]
    """This gives the Verilog files with which a simulator can run the cells."""
    pll_for: Callable[[float, float], Pll]
    """This finds the PLL from one rate in MHz to another, or raises `InputError`."""
    is_platform: Callable[[Any], bool]
    """This says whether an Amaranth platform has one of the family's chips."""
    board_chip: Callable[[Any, BuildPlan], Chip]
    """This gives a platform's chip, with the pins that Amaranth's plan assigns."""
    bitstream: Callable[[BuildPlan, Path, Path], bytes]
    """This packs the design that was routed in a folder, and adds to a log."""
    programmer_file: Callable[[str, bytes], bytes]
    """This turns a bitstream into the file that a platform's programmer asks for by name."""

    @property
    def largest(self) -> PartName:
        """The part with the most LUTs."""
        return max(self.devices, key=lambda part: self.devices[part].luts)
