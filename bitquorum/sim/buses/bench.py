"""The cocotb bench for a core behind a bus."""

import logging
import random
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, First, Timer

from bitquorum.sim.buses.firmware import AxiLite, Firmware, Wishbone
from bitquorum.sim.buses.packets import Packets
from bitquorum.sim.buses.script import BusFaultError, BusScript, BusTrace
from bitquorum.sim.script import PERIOD_NS, SCRIPT, TRACE

_CLOCKS_PER_LOADED_BYTE = 100


async def _fault_of(user: Firmware | Packets) -> str | None:
    try:
        await user.run()
    except BusFaultError as fault:
        return str(fault)
    return None


@cocotb.test()
async def use_the_bus(dut: Any) -> None:
    script = BusScript.model_validate_json(Path(SCRIPT).read_bytes())
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
    rng, answers = random.Random(0), list[bytes]()
    dut.rst.value = 1
    Clock(dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
    await ClockCycles(dut.clk, 2)
    user: Firmware | Packets
    if script.bus == "narrow":
        user = Packets(dut, script, rng, answers)
    else:
        user = Firmware(dut, (Wishbone if script.bus == "wishbone" else AxiLite)(dut, rng), script, rng, answers)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0

    running, before = cocotb.start_soon(_fault_of(user)), -1
    loading = _CLOCKS_PER_LOADED_BYTE * len(bytes.fromhex(script.weights))
    while not running.done() and len(answers) > before:
        before = len(answers)
        await First(running.complete, Timer((2 * script.patience + loading) * PERIOD_NS, "ns"))
    fault = running.result() if running.done() else "a request or a row got no answer"
    trace = BusTrace(answers=tuple(each[::-1].hex() for each in answers), fault=fault)
    Path(TRACE).write_text(trace.model_dump_json(), encoding="utf-8")
