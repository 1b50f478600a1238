"""Toggle counts against a count by hand, and against Icarus running Yosys's own models of the cells."""

import os
import re
import subprocess

import numpy as np
import pytest

from bitquorum.errors import CheckError
from bitquorum.fpga.toggles import activity
from bitquorum.fpga.toggles.simulator import Simulator
from bitquorum.fpga.toolchain import Toolchain, mapped_module
from bitquorum.hdl.cores.ensemble import AxiStreamCore
from bitquorum.hdl.verilog import convert
from bitquorum.model.spiking.learning import answer_and_learn
from bitquorum.sim.simulators import simulator
from tests.designs import CASES, TOOLCHAIN, random_ensemble, random_words, spiking_ensemble
from tests.hdl.test_loader import RELOADABLE


def mapped(verilog, folder, toolchain):
    (folder / "core.v").write_text(verilog)
    files = toolchain.simulation_netlist(folder, folder / "log", "core.v", "core")
    return Simulator(toolchain.family, mapped_module(folder, "core")), files


def core_of(ensemble, folder):
    return mapped(convert(AxiStreamCore(ensemble), "core"), folder, Toolchain.for_core(ensemble, "85k"))


def test_a_tiny_circuit_toggles_as_counted_by_hand(tmp_path):
    verilog = "module core(input clk, a, b, output reg q, r); always @(posedge clk) {r, q} <= {q, a & b}; endmodule"
    circuit, _ = mapped(verilog, tmp_path, TOOLCHAIN)
    for a, b in [(0, 0), (1, 0), (1, 1), (1, 1), (0, 1), (1, 1)]:
        circuit.tick(a=a, b=b)
    # a & b is 0 0 1 1 0 1, so q is 0 0 0 1 1 0 and r is 0 0 0 0 1 1. Both r and the port read q.
    counted = zip(circuit.toggles.tolist(), circuit.clocks_high.tolist(), circuit.fan_outs.tolist(), strict=True)
    assert sorted(counted) == [(1, 2, 1), (2, 2, 2), (3, 3, 1)]
    assert len(circuit.flip_flops) == 2


def toggles_in_waveform(vcd):
    """Count the changes on the cells' outputs from each falling clock edge to the next."""
    scopes, outputs, now, sampled, toggles = [], set(), {}, None, 0
    for line in vcd.splitlines():
        words = line.split() or [""]
        if words[0] in ("$scope", "$upscope"):
            scopes = [*scopes, words[2]] if words[0] == "$scope" else scopes[:-1]
        elif words[0] == "$var" and len(scopes) == 3 and words[4] in ("Z", "Q", "S0", "S1", "COUT", "DO"):
            outputs.add(words[3])
        elif re.fullmatch(r"#\d*7", line):
            if sampled:
                toggles += sum((int(now[code], 2) ^ int(sampled[code], 2)).bit_count() for code in outputs)
            sampled = dict(now)
        elif line[:1] in tuple("01xzb"):
            value, code = (words[0][1:], words[1]) if line[0] == "b" else (line[0], line[1:])
            now[code] = value
    return toggles


@pytest.mark.parametrize("case", ["one member", "three members in one tick"])
def test_a_cores_toggles_equal_those_in_a_waveform(case, tmp_path):
    ensemble, rng = random_ensemble(**CASES[case]), np.random.default_rng(0)
    circuit, files = core_of(ensemble, tmp_path)
    steps = [(int(rng.integers(1 << 20)), int(rng.random() < 0.7), int(rng.random() < 0.6)) for _ in range(150)]
    drives = "".join(f"@(posedge clk) data <= {d}; valid <= {v}; ready <= {r};\n" for d, v, r in steps)
    files["bench.v"] = f"""module bench; reg clk = 0, valid = 0, ready = 0, mark = 0; reg [23:0] data = 0;
        core dut(.clk(clk), .rst(1'b0), .s_axis_tdata(data), .s_axis_tvalid(valid), .m_axis_tready(ready));
        always begin #5 clk = 0; #2 mark = !mark; #3 clk = 1; end
        initial begin $dumpfile("waves.vcd"); $dumpvars(0, bench); {drives} #9 $finish; end endmodule""".encode()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for command in ("iverilog -s bench -o bench bench.v netlist.v cells.v", "vvp -n bench"):
        subprocess.run(command.split(), cwd=tmp_path, env=simulator("icarus").env(os.environ), check=True)
    circuit.tick()
    circuit.restart_counts()
    for data, valid, ready in steps:
        circuit.tick(s_axis_tdata=data, s_axis_tvalid=valid, m_axis_tready=ready)
    assert circuit.toggles.sum() == toggles_in_waveform((tmp_path / "waves.vcd").read_text()) > 3000


IDLE = {
    "lanes with everything": dict(passes=2, members=2, dropout=0.5, lead=5, length=40, review_lead=3, classes=5),
    "a regression": CASES["regression with passes"],
    "reloadable tables": RELOADABLE["one tick"],
}


@pytest.mark.parametrize("case", IDLE)
def test_an_idle_core_does_not_toggle_whatever_is_on_its_port(case, tmp_path):
    ensemble = random_ensemble(**IDLE[case])
    circuit, _ = core_of(ensemble, tmp_path)
    seen = activity.measure(circuit, ensemble, random_words(ensemble, 8))
    assert (seen.idle_toggles_per_clock, seen.toggles.sum() > 500) == (0, True)
    with pytest.raises(CheckError, match="differ from the model's"):
        activity.measure(circuit, random_ensemble(**IDLE[case], seed=1), random_words(ensemble, 8))


@pytest.mark.parametrize("inputs", [1, 8])
def test_block_ram_is_read_and_written_as_the_model_expects(inputs, tmp_path):
    ensemble = spiking_ensemble(members=1, inputs=inputs)
    (circuit, _), codes = core_of(ensemble, tmp_path), random_words(ensemble, 12)
    assert any(cell.kind == "DP16KD" for cell in circuit.cells)
    for row in ensemble.pack_rows(codes, learn=1):
        for _ in range(80):
            circuit.tick(s_axis_tvalid=0, m_axis_tready=1)
        circuit.tick(s_axis_tdata=int.from_bytes(row, "little"), s_axis_tvalid=1)
    circuit.tick(s_axis_tvalid=0)
    assert activity.measure(circuit, answer_and_learn(ensemble, codes)[1], codes).idle_toggles_per_clock == 0
