"""New weights for a reloadable build, from `update` to a board."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from bitquorum import EnsembleClassifier
from bitquorum.boards.driver import Driver
from bitquorum.circuit.buses import BUSES
from bitquorum.circuit.clocks import Clocks
from bitquorum.circuit.weights import weights_file
from bitquorum.errors import CheckError, ToolError
from bitquorum.flow import places
from bitquorum.flow.buses import cosim_bus
from bitquorum.flow.store.build import Build
from bitquorum.flow.update import update
from bitquorum.flow.verilog import write_verilog
from bitquorum.model.ensemble import Model
from bitquorum.sim.virtual_board import virtual_port
from tests.boards.test_driver import Faulty
from tests.conftest import trained_build
from tests.export.firmware import CC

SETTINGS = {"network.neuron": "table", "network.reloadable": True, "network.hidden": [24], "network.fan_in": 3}
SETTINGS |= {"stream.length": 1, "ensemble.members": 1, "train.steps": 300, "data.bits": 3}


def blobs(path, seed, gain=1):
    rng, classes = np.random.default_rng(seed), np.arange(600) % 3
    values = rng.normal(size=(600, 4)) + 2.5 * np.array([[-1, 0, 1, 0], [0, 1, -1, -1], [1, -1, 0, 1]])[classes]
    values[:, :2] *= gain
    pd.DataFrame(values, columns=list("abcd")).assign(label=np.array(list("xyz"))[classes]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("update")
    old = trained_build(blobs(folder / "before.csv", 0), folder / "old", SETTINGS)
    write_verilog(old)
    update(old, str(blobs(folder / "after.csv", 1, gain=-0.6)), {}, folder / "new")
    trained_build(folder / "before.csv", folder / "other", SETTINGS | {"seed": 1})
    return folder


@pytest.fixture
def copies(folder, cli, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    return [Build.open(tmp_path / name) for name in ("old", "new", "other")]


@pytest.fixture(scope="module")
def board(folder):
    with places.virtual_board(Build.open(folder / "old"), "verilator") as simulation:
        yield simulation


def test_an_update_follows_drift_with_the_same_wiring_codes_and_firmware(copies, cli):
    old, new, _ = copies
    figures = new.report.update
    assert figures.new == new.report.accuracy.test > max(figures.old + 0.1, figures.fresh - 0.05)
    before, after = (each.trained.ensemble.members[0] for each in (old, new))
    assert before != after == before.with_rams([ram.bits for ram in after.rams])
    assert (new.trained.encoding, new.trained.interface) == (old.trained.encoding, old.trained.interface)
    assert (new.path / "weights.bin").read_bytes() == weights_file(new.trained.ensemble)
    status, out, _ = cli("update", "new", "before.csv", "--out", "newer")
    assert (status, "with the old weights" in out, "for a fresh design" in out) == (0, True, True)
    assert Build.open(old.path.with_name("newer")).trained.ensemble.circuit == old.trained.ensemble.circuit


@pytest.mark.parametrize("as_frames", [True, False])
def test_an_estimator_is_updated_into_a_new_one_of_the_same_circuit(as_frames, copies, cli):
    (x, y), (new_x, new_y) = (
        (t.iloc[:, :4] if as_frames else t.iloc[:, :4].to_numpy(), t.label)
        for t in map(pd.read_csv, ["before.csv", "after.csv"])
    )
    old = EnsembleClassifier(settings=SETTINGS).fit(x, y)
    new = old.updated(new_x[:400], new_y[:400])
    assert new.score(new_x[400:], new_y[400:]) > old.score(new_x[400:], new_y[400:]) + 0.1
    assert {"load", "loaded", "weights"} < set(new.component().signature.members)
    assert cli("cosim", new.save("second", new_x, new_y), "--into", old.save("first"), "--sim", "icarus")[0] == 0


def test_new_weights_in_the_old_core_equal_the_new_model_and_a_broken_loader_is_caught(copies, cli):
    status, out, _ = cli("cosim", "new", "--into", "old", "--sim", "icarus", "--json")
    assert (status, json.loads(out)["cosim"]["mismatches"]) == (0, 0)
    assert cli("cosim", "old", "--sim", "icarus")[0] == 0
    core = copies[0].path / "core.v"
    core.write_text(core.read_text().replace(".load__payload(", ".load__payload(9'h2 | ", 1))
    for arguments in (["new", "--into", "old"], ["old"]):
        status, _, error = cli("cosim", *arguments, "--sim", "icarus")
        assert (status, "a load" in error) == (1, True)


def test_every_calibrated_constant_is_reloaded(copies, cli, tmp_path):
    more = {"stream.length": 40, "stream.early_stop": 0.05, "ensemble.members": 2, "ensemble.combine": "weighted"}
    more |= {"ensemble.recall": {"x": 0.9}, "network.hidden": [6], "train.steps": 60}
    old = trained_build("before.csv", tmp_path / "all", SETTINGS | more)
    pd.read_csv("after.csv")[:30].to_csv("few.csv", index=False)
    for data in ("after.csv", "few.csv"):
        new = update(old, data, {}, tmp_path / f"from-{data}")
        assert new.trained.ensemble.answer_word == old.trained.ensemble.answer_word
        assert cli("cosim", new.path, "--into", "all", "--sim", "icarus")[0] == 0
    assert new.report.latency.mean_ticks == 40 > old.report.latency.mean_ticks


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cosim new --into other", "for another circuit"),
        ("predict new after.csv --on virtual-board --into other", "for another circuit"),
        ("predict new after.csv --into old", "--into needs"),
        ("update old after.csv --out old", "Choose another folder"),
        ("update old after.csv --out x --set network.hidden=[9]", "network.hidden cannot change"),
        ("update old before.csv --out new", "--overwrite"),
        ("train before.csv --set network.reloadable=true", 'network.neuron = "table"'),
    ],
)
def test_what_cannot_work_is_refused(arguments, message, copies, cli):
    status, _, error = cli(*arguments.split())
    assert (status, message in error) == (2, True)


def test_a_fixed_build_has_no_weights_to_update_or_load(build, wine_csv, cli):
    for arguments in (["update", build.path, wine_csv, "--out", "x"], ["load", build.path, "--port", "none"]):
        status, _, error = cli(*arguments)
        assert (status, "network.reloadable" in error) == (2, True)


def test_a_changed_file_is_not_sent_and_a_missing_one_is_written_again(copies, cli):
    path = copies[1].path / "weights.bin"
    whole = path.read_bytes()
    path.write_bytes(whole[:-1])
    assert "is damaged" in cli("load", "new", "--port", "none")[2]
    path.unlink()
    assert "Serial ports" in cli("load", "new", "--port", "none")[2]
    assert path.read_bytes() == whole


@pytest.mark.parametrize("bus", BUSES)
def test_weights_load_through_each_bus(bus, copies):
    assert cosim_bus(copies[0], bus, 8, "icarus").mismatches == 0


def answers_as(driver, build, rows=12):
    ensemble, codes = build.trained.ensemble, build.held_out.words[:rows]
    return driver.exchange(ensemble.pack_rows(codes)) == ensemble.pack_answers(Model(ensemble).answer(codes))


def test_the_virtual_board_equals_the_new_model_after_a_load(copies, cli):
    pd.read_csv("after.csv")[:20].to_csv("few.csv", index=False)
    status, out, _ = cli("predict", "new", "few.csv", "--on", "virtual-board", "--into", "old", "--check")
    assert (status, out) == (0, cli("predict", "new", "few.csv")[1])
    assert out != cli("predict", "old", "few.csv")[1]


def test_a_board_refuses_another_circuits_weights_and_says_which_it_holds(board, copies):
    old, new, other = copies
    with virtual_port(board) as port:
        with pytest.raises(CheckError, match="Nothing was sent"):
            Driver(port, other.trained, weights_file(other.trained.ensemble))
        with pytest.raises(CheckError, match=f"other weights, {old.trained.fingerprint}"):
            Driver(port, new.trained)
        with pytest.raises(ToolError, match=f"still holds the weights {old.trained.fingerprint}"):
            Driver(port, new.trained, weights_file(other.trained.ensemble))
        assert answers_as(Driver(port, old.trained), old)


@pytest.mark.parametrize("damage", [lambda byte: bytes([byte ^ 4]), lambda _: b"", lambda _: b"\x7e"])
def test_a_load_that_is_damaged_on_the_wire_is_sent_again(damage, board, copies):
    new = copies[1]
    with virtual_port(board) as port:
        driver = Driver(Faulty(port, "out", 30, damage), new.trained, weights_file(new.trained.ensemble))
        assert driver.resent == 1
        assert answers_as(driver, new)


def test_after_a_cut_load_a_board_answers_nothing_until_a_whole_one(board, copies):
    old, new, _ = copies
    weights = weights_file(new.trained.ensemble)
    with virtual_port(board) as port:
        earlier = Driver(port, old.trained)
        with pytest.raises(ToolError, match="answers no rows"):
            Driver(port, new.trained, weights[:20])
        with pytest.raises(ToolError, match="timed out"):
            answers_as(earlier, old, rows=1)
        with pytest.raises(CheckError, match="no weights"):
            Driver(port, old.trained)
        assert answers_as(Driver(port, new.trained, weights), new)


FIRMWARE = r"""
#include <stdint.h>
#include <stdio.h>
static uint32_t read_word(unsigned offset);
#define BITQUORUM_CORE_READ(base, offset) ((void)base, read_word(offset))
#define BITQUORUM_CORE_WRITE(base, offset, word) ((void)base, printf("%u %u\n", (unsigned)(offset), (unsigned)(word)))
#include "core.h"
static uint32_t read_word(unsigned offset) {
  return offset == BITQUORUM_CORE_REG_STATUS ? 0 : (uint32_t)(HELD >> 8 * (offset - BITQUORUM_CORE_REG_WEIGHTS));
}
int main(void) {
  static uint8_t file[999];
  return !bitquorum_core_load(0, file, (uint32_t)fread(file, 1, sizeof file, stdin));
}
"""


def test_firmware_sends_a_whole_file_and_checks_what_the_core_then_holds(copies):
    old, new, _ = copies
    weights, load = (
        weights_file(new.trained.ensemble),
        json.loads((old.path / "core.json").read_text())["registers"]["load"],
    )
    (old.path / "main.c").write_text(FIRMWARE)

    def run(held, file):
        options = "-std=c99", "-Wall", "-Wextra", "-Werror", f"-DHELD=UINT64_C(0x{held.trained.fingerprint})"
        subprocess.run([*CC, *options, "main.c", "-o", "main"], cwd=old.path, check=True)
        ended = subprocess.run([old.path / "main"], input=file, capture_output=True)
        return ended.returncode, [tuple(map(int, line.split())) for line in ended.stdout.splitlines()]

    words = [256, *weights[:-1], 256 + weights[-1]]
    assert run(new, weights) == (0, [(load, word) for word in words])
    assert run(old, weights)[0] == 1
    assert run(new, weights[:-1]) == run(new, b"?" + weights[1:]) == (1, [])


def test_a_clock_given_after_training_moves_no_register_even_in_an_update(copies, tmp_path):
    old = copies[0]
    clocks, accuracy = Clocks.of(old.trained.ensemble), old.report.accuracy
    old.configure({"fpga.clock_mhz": 300})
    update(old, str(tmp_path / "after.csv"), {}, tmp_path / "newer")
    for name in ("old", "newer"):
        assert Clocks.of(Build.open(tmp_path / name).trained.ensemble) == clocks
    again = trained_build(tmp_path / "before.csv", old.path, SETTINGS)
    assert again.report.latency.max_clocks > 2 * clocks.max_latency
    assert again.report.accuracy == accuracy
