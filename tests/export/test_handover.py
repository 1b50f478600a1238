"""`core.v` in other people's tools."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

from bitquorum.circuit.buses import BUSES
from bitquorum.export.handover import plain_bench
from bitquorum.flow.buses import write_bus
from bitquorum.flow.store.build import Build
from bitquorum.hdl.cores.ensemble import AxiStreamCore
from bitquorum.hdl.verilog import convert
from bitquorum.sim.simulators import simulator
from tests.conftest import SMALL, trained_build
from tests.designs import CASES, random_ensemble, spiking_ensemble
from tests.flow.test_released_formats import STORED


def run(folder, *command):
    env = dict(os.environ)
    for name in ("icarus", "verilator"):
        env |= simulator(name).env(env)
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def fusesoc(build, *arguments):
    return run(build.path.parent.parent, sys.executable, "-m", "fusesoc.main", "--cores-root", ".", "run", *arguments)


def test_fusesoc_lints_and_simulates_the_core_and_fails_on_a_wrong_answer(wine_csv, tmp_path, cli):
    build = trained_build(wine_csv, tmp_path / "build" / "wine", SMALL)
    cli("verilog", build.path)
    assert fusesoc(build, "--target", "lint", "bitquorum_core").returncode == 0
    simulated = fusesoc(build, "--target", "sim", "bitquorum_core")
    vectors = (build.path / "vectors.hex").read_text()
    assert (simulated.returncode, f"PASS: {len(vectors.split())} rows" in simulated.stdout) == (0, True)
    (build.path / "vectors.hex").write_text(vectors[:-2] + f"{int(vectors[-2], 16) ^ 1:x}\n")
    assert fusesoc(build, "--target", "sim", "bitquorum_core").returncode != 0


def test_plain_verilator_has_no_warning_for_any_kind_of_core(tmp_path):
    names = "dropout", "wide neurons", "review by range with early stop", "three members in one tick", "tables"
    for name in (*names, "regression with passes", "sobol", "one lane and one bit"):
        (tmp_path / "core.v").write_text(convert(AxiStreamCore(random_ensemble(**CASES[name])), "core"))
        linted = run(tmp_path, "verilator", "--lint-only", "core.v")
        assert (name, linted.returncode, linted.stderr) == (name, 0, "")


@pytest.mark.parametrize("bus", BUSES)
def test_a_slave_is_as_quiet_and_neither_file_silences_the_users_own(bus, build):
    write_bus(build, bus)
    assert run(build.path, "verilator", "--lint-only", "core.v", f"{bus}.v").returncode == 0
    own = f'`include "{bus}.v"\nmodule own(input [3:0] a, output b);\nassign b = a;\nendmodule\n'
    (build.path / "own.v").write_text(own)
    assert "WIDTHTRUNC" in run(build.path, "verilator", "--lint-only", "--top-module", "own", "own.v").stderr


def test_the_core_gives_no_x_as_systemverilog(build):
    assert run(build.path, "iverilog", "-g2012", "-o", "bench", "bench.v", "core.v").returncode == 0
    assert "PASS" in run(build.path, "vvp", "-n", "bench").stdout


def test_the_datasheet_lists_every_input(cli, tmp_path):
    build = trained_build("digits", tmp_path / "digits", {"train.steps": 20, "ensemble.members": 1})
    cli("verilog", build.path)
    sheet = (build.path / "datasheet.md").read_text().replace("\\", "")
    assert [f"| {each.name} |" in sheet for each in build.trained.encoding.inputs] == [True] * 40


TABLE = r"\d+'h\w+(?= >> \{ \\above)"
CONSTANTS = {
    "one-tick": TABLE,
    "several-ticks": TABLE,
    "reloadable": r"(?s)(?<=initial begin)\s+ram\d+\[0\] = .*?(?=end)",
    "learned": r"(?<=ram\[\d\] = )\d+'h\w+",
    "several-targets": r"\d+'h\w+(?= >> )",
}
"""These find a table, a RAM's contents or a spiking neuron in the Verilog of each stored build."""


@pytest.mark.parametrize("has_held_out_rows", [True, False])
@pytest.mark.parametrize("name", CONSTANTS)
def test_the_plain_bench_fails_once_a_table_or_a_neuron_is_zeroed(name, has_held_out_rows, tmp_path):
    build = Build.open(STORED / "format-2" / name)
    core, codes = (build.path / "core.v").read_text(), build.held_out.words
    for file, text in plain_bench(build.trained, codes if has_held_out_rows else codes[:0]).items():
        (tmp_path / file).write_text(text)
    env = simulator("icarus").env(os.environ)

    def status(verilog, *options):
        (tmp_path / "core.v").write_text(verilog)
        compiling = ["iverilog", "-g2005", *options, "-o", "bench", "bench.v", "core.v"]
        subprocess.run(compiling, cwd=tmp_path, env=env, check=True)
        return subprocess.run(["vvp", "-n", "bench"], cwd=tmp_path, env=env, capture_output=True).returncode

    assert status(core) == 0
    if "probe_scores" in core:
        assert status(core.replace("probe_scores", "renamed"), "-DPORTS_ONLY") == 0
    places = list(re.finditer(CONSTANTS[name], core))
    for number in np.random.default_rng(int(has_held_out_rows)).choice(len(places), 3, replace=False):
        place = places[number]
        zeroed = re.sub(r"'h\w+", "'h0", place[0])
        assert status(core[: place.start()] + zeroed + core[place.end() :]) == 1, place[0]


@pytest.mark.parametrize(
    "ensemble",
    [
        random_ensemble(passes=2, lead=4, sends_scores=False),
        spiking_ensemble(inputs=2, neurons=24, members=1, length=2),
    ],
    ids=["hidden scores of passes that stop early", "rows that take longer than their answers"],
)
def test_the_plain_bench_passes_a_sound_core(ensemble, tmp_path):
    trained = Build.open(STORED / "format-2" / "one-tick").trained.replaced(ensemble=ensemble)
    files = plain_bench(trained, np.zeros((0, ensemble.inputs), np.uint16))
    for name, text in (files | {"core.v": convert(AxiStreamCore(ensemble), trained.design.fpga.top)}).items():
        (tmp_path / name).write_text(text)
    assert run(tmp_path, "iverilog", "-g2005", "-o", "bench", "bench.v", "core.v").returncode == 0
    assert "PASS" in run(tmp_path, "vvp", "-n", "bench").stdout
