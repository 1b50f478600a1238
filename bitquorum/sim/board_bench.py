"""The cocotb bench behind the virtual board: a UART on the link's two wires, in lock step with the host's process.

For each line of hexadecimal from the host, it queues those bytes, lets a little time pass, and replies with a line of
the bytes that the board sent.
"""

import logging
import os
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import Timer
from cocotbext.uart import UartSink, UartSource

from bitquorum.sim.virtual_board import BIT_NS, CLOCK_NS, SETTINGS, STEP_NS


@cocotb.test()
async def carry_bytes(dut: Any) -> None:
    from_host, to_host, speed = os.environ[SETTINGS].split()
    dut.locked.value = 0
    baud = 1e9 / BIT_NS * float(speed)
    source, sink = UartSource(dut.rx, baud=baud), UartSink(dut.tx, baud=baud)
    for end in (source, sink):
        end.log.setLevel(logging.WARNING)
    # An edge at time 0 would come before the logic has settled, and a register with no reset would keep that X.
    Clock(dut.clock, CLOCK_NS, "ns", impl="gpi").start(start_high=False)
    await Timer(BIT_NS, "ns")
    dut.locked.value = 1
    await Timer(BIT_NS, "ns")
    with os.fdopen(int(from_host)) as requests, os.fdopen(int(to_host), "w", buffering=1) as replies:
        for line in requests:
            source.write_nowait(bytes.fromhex(line))
            await Timer(STEP_NS, "ns")
            replies.write(bytes(sink.read_nowait()).hex() + "\n")
