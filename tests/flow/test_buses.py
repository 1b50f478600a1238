import json
import re
import shutil
from pathlib import Path

import pytest

from bitquorum.circuit.buses import BUSES
from bitquorum.errors import CheckError
from bitquorum.flow.buses import cosim_bus, write_bus
from tests.conftest import SMALL, trained_build

TABLES = {"network.neuron": "table", "network.hidden": [12], "stream.length": 1, "ensemble.members": 1}


@pytest.fixture(scope="module")
def builds(wine_csv, curve_csv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("buses")
    return {
        "lanes": trained_build(wine_csv, folder / "lanes", SMALL | {"fpga.narrow_bits": 16}),
        "tables": trained_build(wine_csv, folder / "tables", TABLES | {"train.steps": 100, "fpga.top": "mine"}),
        "regression": trained_build(curve_csv, folder / "regression", SMALL | {"fpga.narrow_bits": 32}),
    }


@pytest.mark.parametrize("bus", BUSES)
@pytest.mark.parametrize(("name", "rows"), [("lanes", 12), ("tables", 36), ("regression", 12)])
def test_every_answer_comes_through_a_bus_under_random_stalls(name, rows, bus, builds):
    result = cosim_bus(builds[name], bus, rows, "icarus")
    assert (result.answers, result.mismatches) == (rows + 4, 0)


def test_the_commands_write_check_and_route_a_slave_and_report_its_cost(cli, build):
    assert cli("verilog", build.path, "--bus", "wishbone")[0] == 0
    assert "module bitquorum_core_wishbone(" in (build.path / "wishbone.v").read_text()
    assert "wishbone    no mismatch in 68 answers" in cli("cosim", build.path, "--bus", "wishbone")[1]
    status, out, _ = cli("synth", build.path, "--bus", "wishbone", "--json")
    report = json.loads(out)
    routed = report["bus_synthesis"]["wishbone"]
    assert (status, routed["timing"]["met"]) == (0, True)
    assert routed["added_luts"] == routed["resources"]["luts"] - report["packed"]["luts"] > 0
    assert cli("synth", build.path, "--bus", "wishbone", "--board", "ulx3s-85f")[0] == 2


@pytest.mark.parametrize(
    ("bus", "pattern", "replacement", "message"),
    [
        ("wishbone", r"\.wb_adr\(wb_adr\)", ".wb_adr(wb_adr ^ 1)", "register id"),
        ("wishbone", r"\.m_axis_tready\(.*\)", ".m_axis_tready(1'h1)", "irq is clear|got no answer|row 0"),
        ("axi-lite", r"\.s_axis_tdata\((.*)\)", r".s_axis_tdata(~\1)", "row 0: .*expected"),
        ("narrow", r"\.s_axis_tlast\(s_axis_tlast\)", ".s_axis_tlast(1'h1)", "got no answer"),
    ],
)
def test_a_broken_slave_is_caught_and_its_earlier_result_no_longer_counts(bus, pattern, replacement, message, build):
    cosim_bus(build, bus, simulator="icarus")
    path = build.path / f"{bus}.v"
    path.write_text(re.sub(pattern, replacement, path.read_text(), count=1))
    assert build.report.bus_cosim is None
    with pytest.raises(CheckError, match=message):
        cosim_bus(build, bus, simulator="icarus")


def test_a_slave_goes_when_what_it_was_made_for_changes(build, wine_csv):
    for bus in BUSES:
        write_bus(build, bus)
    build.configure({"fpga.narrow_bits": 32})
    assert {path.name for path in build.path.glob("*.v")} == {"core.v", "bench.v", "wishbone.v", "axi-lite.v"}
    trained_build(wine_csv, build.path, SMALL | {"seed": 1})
    assert not list(build.path.glob("*.v"))


def test_a_released_core_works_behind_a_bus_and_stays_as_it_is(cli, tmp_path):
    stored = Path(__file__).parent / "format-1" / "routed"
    shutil.copytree(stored, tmp_path / "old")
    assert cli("cosim", "old", "--bus", "axi-lite", "--sim", "icarus")[0] == 0
    assert (tmp_path / "old" / "core.v").read_bytes() == (stored / "core.v").read_bytes()
