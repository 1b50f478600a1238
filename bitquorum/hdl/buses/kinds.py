"""The slave of each bus."""

from collections.abc import Callable

from bitquorum.circuit.buses import Bus
from bitquorum.circuit.trained import Trained
from bitquorum.hdl.buses.axi_lite import AxiLiteSlave
from bitquorum.hdl.buses.narrow import NarrowSlave
from bitquorum.hdl.buses.slave import Slave
from bitquorum.hdl.buses.wishbone import WishboneSlave

SLAVES: dict[Bus, Callable[[Trained], Slave]] = {
    "wishbone": WishboneSlave,
    "axi-lite": AxiLiteSlave,
    "narrow": NarrowSlave,
}
