"""A serial port with a simulated board on its other end.

The board's clock is slowed to the fewest clocks per bit that the UART takes, or a row would cost a million clocks.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from bitquorum import process
from bitquorum.boards.adapters import LEAST_CLOCKS_PER_BIT
from bitquorum.boards.frames import BITS_PER_BYTE
from bitquorum.sim.runner import Simulation

SETTINGS = "BITQUORUM_LINK"
CLOCK_NS = 100
BIT_NS = LEAST_CLOCKS_PER_BIT * CLOCK_NS
STEP_NS = 8 * BITS_PER_BYTE * BIT_NS


class VirtualPort:
    """A `boards.port.Port` on the simulated board. Time passes only during `read`."""

    name, baud, clock_hz, delay = "the virtual board", 10**9 // BIT_NS, 1e9 / CLOCK_NS, STEP_NS / 1e9

    def __init__(self, simulation: Simulation, requests: TextIO, replies: TextIO) -> None:
        self._log, self._requests, self._replies = simulation.log, requests, replies
        self._unsent, self._steps = b"", 0

    def write(self, data: bytes) -> None:
        self._unsent += data

    def read(self) -> bytes:
        with suppress(BrokenPipeError):
            print(self._unsent.hex(), file=self._requests, flush=True)
        self._unsent, self._steps = b"", self._steps + 1
        if not (line := self._replies.readline()):
            raise process.failure("the virtual board", self._log)
        return bytes.fromhex(line)

    def now(self) -> float:
        return self._steps * STEP_NS / 1e9


@contextmanager
def virtual_port(simulation: Simulation, speed: float = 1.0) -> Iterator[VirtualPort]:
    """Power up a compiled `boards.link.Link`. The host's UART runs at `speed` times the board's baud rate."""
    (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
    env = simulation.bench_env("bitquorum.sim.board_bench") | {SETTINGS: f"{their_in} {their_out} {speed}"}
    with process.started(simulation.command, simulation.folder, simulation.log, env, (their_in, their_out)):
        os.close(their_in)
        os.close(their_out)
        with suppress(BrokenPipeError), os.fdopen(our_out, "w") as requests, os.fdopen(our_in) as replies:
            yield VirtualPort(simulation, requests, replies)
