"""A core without backpressure, from the design to each thing that takes it or must refuse it."""

import json
import shutil
import subprocess

import pytest
from amaranth.back import rtlil

from bitquorum.flow.store.build import Build
from bitquorum.flow.verilog import write_verilog
from bitquorum.hdl.cores.ensemble import CoreComponent
from bitquorum.sim import simulators
from tests.conftest import SMALL, trained_build

WITHOUT = {"fpga.backpressure": False}
ONE_TICK = {"network.neuron": "table", "network.hidden": [24], "stream.length": 1, "ensemble.members": 1}
DESIGNS = {"lanes": SMALL, "one tick": ONE_TICK | {"train.steps": 300, "data.bits": 3}}


@pytest.fixture(scope="module", params=DESIGNS)
def trained(request, wine_csv, tmp_path_factory):
    build = trained_build(wine_csv, tmp_path_factory.mktemp("fixed") / "wine", DESIGNS[request.param] | WITHOUT)
    write_verilog(build)
    return build.path, DESIGNS[request.param]


@pytest.fixture
def fixed(trained, tmp_path):
    return Build.open(shutil.copytree(trained[0], tmp_path / "wine"))


def test_no_file_speaks_of_a_ready_port_and_the_plain_bench_passes(fixed):
    for name in ("core.v", "datasheet.md", "bench.v", "core.json"):
        assert "tready" not in (fixed.path / name).read_text()
    latency = json.loads((fixed.path / "core.json").read_text())["clocks"]["max_latency"]
    assert f"Every answer is valid {latency} clocks after its row" in (fixed.path / "datasheet.md").read_text()
    prefix = simulators.simulator("icarus").prefix
    iverilog, vvp = (prefix / "bin" / name if prefix else name for name in ("iverilog", "vvp"))
    subprocess.run([iverilog, "-g2005", "-o", "bench", "bench.v", "core.v"], cwd=fixed.path, check=True)
    assert "PASS" in subprocess.run([vvp, "-n", "bench"], cwd=fixed.path, capture_output=True, text=True).stdout


def test_it_is_cosimulated_and_its_toggles_are_counted(cli, fixed):
    assert cli("cosim", fixed.path, "--sim", "icarus")[0] == 0
    status, out, _ = cli("power", fixed.path, "--samples", 8, "--json")
    report = json.loads(out)
    assert (status, report["power"]["idle_toggles_per_clock"]) == (0, 0)
    flip_flops = report["power"]["clock_edges_per_answer"] / report["power"]["clocks_per_answer"]
    assert report["estimate"]["ffs"] == pytest.approx(flip_flops, rel=0.15)


def test_the_components_streams_are_always_ready(fixed):
    component = CoreComponent(fixed.trained)
    assert (component.rows.signature.always_ready, component.answers.signature.always_ready) == (True, True)
    ports = [component.rows.valid, component.answers.valid]
    assert "answers__valid" in rtlil.convert(component, ports=ports)


def test_backpressure_costs_clocks_and_flip_flops_and_changes_no_answer(trained, fixed, wine_csv):
    without = fixed.report
    usual = trained_build(wine_csv, fixed.path, trained[1]).report
    assert usual.accuracy == without.accuracy
    assert usual.latency.max_clocks > without.latency.max_clocks
    assert usual.estimate.ffs > without.estimate.ffs


@pytest.mark.parametrize(
    "command",
    [
        ["verilog", "--bus", "wishbone"],
        ["synth", "--board", "ulx3s-85f"],
        ["verilog", "--set", "fpga.backpressure=true"],
    ],
    ids=str,
)
def test_what_needs_backpressure_is_refused_and_changes_nothing(command, cli, fixed):
    before = fixed.folder.contents()
    status, _, err = cli(command[0], fixed.path, *command[1:])
    assert (status, "fpga.backpressure" in err) == (2, True)
    assert fixed.folder.contents() == before


@pytest.mark.parametrize("settings", [["stream.early_stop=0.05"], ["network.neuron=table", "network.reloadable=true"]])
def test_a_design_that_must_make_rows_wait_is_refused(settings, cli, wine_csv):
    status, _, err = cli("train", wine_csv, *(f"--set={each}" for each in [*settings, "fpga.backpressure=false"]))
    assert (status, "fpga.backpressure" in err) == (2, True)
