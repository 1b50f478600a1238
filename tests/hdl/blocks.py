"""Runs one block under cocotb and Icarus."""

import json

import numpy as np

from bitquorum.hdl.logic.layouts import control_layout
from bitquorum.hdl.verilog import convert
from bitquorum.sim.runner import Circuit, compiled
from bitquorum.sim.simulators import simulator


def simulate(block, clocks, outputs, **inputs):
    """Each of `outputs` in every clock. An input's list gives its value in each clock, and it is 0 after that."""
    circuit = Circuit("block", {"block.v": convert(block, "block").encode()}, ())
    job = {
        "clocks": clocks,
        "outputs": outputs,
        "inputs": {name: [int(v) for v in values] for name, values in inputs.items()},
    }
    with compiled(circuit, simulator("icarus")) as simulation:
        (simulation.folder / "job.json").write_text(json.dumps(job))
        simulation.run("tests.hdl.port_bench")
        return list(json.loads((simulation.folder / "seen.json").read_text()).values())


def word(values, bits=1):
    return sum(int(value) << (bits * k) for k, value in enumerate(np.ravel(values)))


def passes(count, length):
    """The sequencer's control for `count` passes of each of two rows, by field. Each pass follows one idle clock."""
    return {
        "idle": ([1] + [0] * length) * count * 2,
        "ticks": list(range(length + 1)) * count * 2,
        "begins": ([0, 1] + [0] * (length - 1)) * count * 2,
        "final": ([0] * (length + 1) * (count - 1) + [1] * (length + 1)) * 2,
    }


def control(count, length):
    """The same as whole structs."""
    fields, layout = passes(count, length), control_layout(length.bit_length())
    return [layout.const(dict(zip(fields, each, strict=True))).as_bits() for each in zip(*fields.values(), strict=True)]
