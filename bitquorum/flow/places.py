"""Where a build can answer, other than in its model: the simulated core, a simulated board and a real one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from bitquorum import progress
from bitquorum.boards.adapters import LEAST_CLOCKS_PER_BIT
from bitquorum.boards.driver import Driver
from bitquorum.boards.link import PORTS, Link
from bitquorum.boards.platforms import adapters_of
from bitquorum.boards.port import Port, find_port, serial_port
from bitquorum.flow.store.build import Build
from bitquorum.flow.store.steps import CORE
from bitquorum.flow.verilog import core_on_disk
from bitquorum.flow.weights import weights_for, weights_on_disk
from bitquorum.hdl.verilog import convert
from bitquorum.sim import cosim, script, simulators
from bitquorum.sim.runner import Circuit, Simulation, compiled
from bitquorum.sim.signal import cosim as signal_cosim
from bitquorum.sim.virtual_board import virtual_port

Exchange = Callable[[Sequence[Any]], list[bytes]]
"""A way to send the words of rows, or of a signal's recordings, to a core, and get the word of each answer."""


@contextmanager
def virtual_board(build: Build, simulator: simulators.Name | None = None) -> Iterator[Simulation]:
    """Compile the board's link around `core.v`."""
    link = convert(Link(build.trained, build.design.fpga.top, LEAST_CLOCKS_PER_BIT), "bitquorum_link")
    circuit = Circuit("bitquorum_link", {"link.v": link.encode(), CORE: core_on_disk(build)}, PORTS)
    with compiled(circuit, simulators.simulator(simulator)) as simulation:
        yield simulation


def _board_port(build: Build, device: str | None) -> AbstractContextManager[Port]:
    fpga = build.design.fpga
    return serial_port(device or find_port(adapters_of(build.report.boards or ())), fpga.baud, fpga.clock_mhz * 1e6)


@contextmanager
def _over_link(build: Build, port: Port, weights: bytes | None = None) -> Iterator[Exchange]:
    driver = Driver(port, build.trained, weights)
    yield driver.exchange_recordings if build.trained.ensemble.signal else driver.exchange
    if driver.resent:
        progress.say(f"{driver.resent} frames were lost on the link and sent again")


@dataclass(frozen=True)
class Place:
    """Where rows are sent."""

    kind: Literal["rtl", "virtual-board", "board"]
    simulator: simulators.Name | None = None
    device: str | None = None
    """A real board's serial port. If this is None, the board is looked for."""
    into: Build | None = None
    """If set, the virtual board has this build's core, and is sent the other's weights first."""

    @property
    def batch_rows(self) -> int:
        """The rows to send at once. The simulated core takes a while to start, and does so for each batch."""
        return 2000 if self.kind == "rtl" else 64

    @contextmanager
    def opened(self, build: Build) -> Iterator[Exchange]:
        """Start or connect to the build's core. Either board is reached through the real host driver."""
        if self.kind == "rtl":
            circuit = Circuit(build.design.fpga.top, {CORE: core_on_disk(build)}, (*script.PORTS, *script.LOAD_PORTS))
            with compiled(circuit, simulators.simulator(self.simulator)) as simulation:
                bench = signal_cosim if build.trained.ensemble.signal else cosim
                yield partial(bench.exchange, simulation, build.trained.ensemble)
        elif self.kind == "virtual-board":
            weights = weights_for(build, self.into) if self.into else None
            with virtual_board(self.into or build, self.simulator) as simulation, virtual_port(simulation) as port:
                with _over_link(build, port, weights) as exchange:
                    yield exchange
        else:
            with _board_port(build, self.device) as board, _over_link(build, board) as exchange:
                yield exchange


def load(build: Build, device: str | None) -> None:
    """Send the build's weights to a board that holds its circuit."""
    weights = weights_on_disk(build)
    with _board_port(build, device) as port:
        Driver(port, build.trained, weights)
