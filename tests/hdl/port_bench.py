"""A cocotb bench that plays values into ports, one set in each clock, and records other ports."""

import json
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge


@cocotb.test()
async def play(dut):
    job = json.loads(Path("job.json").read_text())
    Clock(dut.clk, 10, "ns").start(start_high=False)
    for name in job["inputs"]:
        dut[name].value = 0
    dut.rst.value = 1
    seen = {name: [] for name in job["outputs"]}
    await FallingEdge(dut.clk)
    await FallingEdge(dut.clk)
    for clock in range(job["clocks"]):
        dut.rst.value = 0
        for name, values in job["inputs"].items():
            dut[name].value = values[clock] if clock < len(values) else 0
        for name in seen:
            seen[name].append(int(dut[name].value))
        await FallingEdge(dut.clk)
    Path("seen.json").write_text(json.dumps(seen))
