"""Every step of a build works on a core for signals."""

import ctypes
import io
import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

from bitquorum.boards.driver import Driver
from bitquorum.circuit.buses import BUSES
from bitquorum.flow import places
from bitquorum.flow.buses import cosim_bus
from bitquorum.flow.store.build import Build
from bitquorum.model.ensemble import Model
from bitquorum.sim.virtual_board import virtual_port
from tests.boards.test_driver import Faulty
from tests.export.firmware import CC, STRICT
from tests.export.test_handover import run


@pytest.fixture
def build(tones_build, tmp_path):
    return Build.open(shutil.copytree(tones_build.path, tmp_path / "tones"))


def test_run_routes_checks_and_draws_the_core(cli, build, monkeypatch):
    assert cli("cosim", build.path, "--sim", "icarus", "--samples", 8)[0] == 0
    assert cli("synth", build.path)[0] == cli("power", build.path, "--samples", 4)[0] == 0
    status, summary, _ = cli("report", build.path)
    report, page = build.report, (build.path / "report.html").read_text()
    assert (status, report.cosim.mismatches, report.accuracy.test) == (0, 0, 1)
    assert report.estimate.cells == pytest.approx(report.resources.cells, rel=0.15)
    assert report.timing.fmax_mhz > 150
    assert report.power.idle_toggles_per_clock == 0 < report.power.toggles_per_answer
    assert "32 samples (0.32 s at 100 Hz), and an answer every 16" in summary
    assert all(part in page for part in ("answers and flags along it", "Channels and bands that are read"))
    assert json.loads((build.path / "core.json").read_text())["signal"] == {"window": 32, "stride": 16, "rate_hz": 100}
    assert "| channel_1, " in (build.path / "datasheet.md").read_text()


def test_predict_answers_each_recording_from_a_reset_on_the_model_and_the_rtl(cli, build, tones_folder, tmp_path):
    folder = shutil.copytree(tones_folder / "low", tmp_path / "new")
    wavfile.write(folder / "short.wav", 100, np.zeros((31, 2), np.int16))
    status, printed, said = cli("predict", build.path, folder)
    frame = pd.read_csv(io.StringIO(printed))
    assert (status, set(frame["prediction"]), frame["end"].tolist()) == (0, {"low"}, [32, 48, 64, 80] * 10)
    assert frame["recording"][3:5].tolist() == ["01.wav", "04.wav"]
    assert 'shorter than the window: "short.wav"' in said
    assert cli("predict", build.path, folder, "--on", "rtl", "--sim", "icarus", "--check")[:2] == (0, printed)
    assert cli("predict", build.path, folder / "04.wav")[1].splitlines()[1:] == printed.splitlines()[5:9]


def test_predict_flags_a_gap_and_refuses_another_rate(cli, build, tones_folder, tmp_path):
    samples = wavfile.read(tones_folder / "mid" / "02.wav")[1]
    table = pd.DataFrame(samples, columns=["channel_1", "channel_2"], dtype=float)
    table.iloc[70, 1] = np.nan
    table.to_csv(tmp_path / "gap.csv", index=False)
    assert pd.read_csv(io.StringIO(cli("predict", build.path, tmp_path / "gap.csv")[1]))["review"].iloc[-1] == 1
    wavfile.write(tmp_path / "fast.wav", 200, samples)
    status, _, error = cli("predict", build.path, tmp_path / "fast.wav")
    assert (status, "fast.wav has a rate of 200 Hz, and the design's is 100" in error) == (2, True)


@pytest.mark.parametrize("bus", BUSES)
def test_a_bus_carries_samples_in_and_fewer_answers_out(bus, build):
    result = cosim_bus(build, bus, 3, "icarus")
    assert (result.answers, result.mismatches) == (3, 0)


def test_the_board_loses_no_sample_and_no_answer_on_a_bad_line(build):
    ensemble, samples = build.trained.ensemble, build.held_out.words[:48]
    expected, rows = ensemble.pack_answers(Model(ensemble).answer(samples)), ensemble.pack_rows(samples)
    with places.virtual_board(build, "verilator") as simulation, virtual_port(simulation) as port:
        spoilt = Faulty(Faulty(port, "out", 500, lambda byte: bytes([byte ^ 4])), "in", 62, lambda _: b"")
        driver = Driver(spoilt, build.trained)
        assert driver.exchange_recordings([rows, rows[:32]]) == [*expected, expected[0]]
    assert driver.resent >= 2


def test_the_plain_bench_passes_and_fails_on_a_wrong_answer(build):
    def simulated():
        return run(build.path, "sh", "-c", "iverilog -g2005 -o bench bench.v core.v && vvp -n bench")

    assert "PASS: 62 windows" in simulated().stdout
    vectors = (build.path / "vectors.hex").read_text()
    (build.path / "vectors.hex").write_text(vectors[:-2] + f"{int(vectors[-2], 16) ^ 1:x}\n")
    assert simulated().returncode == 1


FIRMWARE = """
#include <stdint.h>
/* A core that answers every third sample, and takes none while two answers wait. */
static uint32_t sent, taken;
static uint32_t get(unsigned at) { return at == 16 ? (sent / 3 < taken + 2) | (sent / 3 > taken) << 1 : taken; }
static void put(unsigned at, uint32_t word) { if (at == 20) sent += word == 1, taken += word == 2; }
#define BITQUORUM_CORE_READ(base, offset) ((void)(base), get(offset))
#define BITQUORUM_CORE_WRITE(base, offset, word) ((void)(base), put(offset, word))
#include "core.h"
int fed(void) {
  uint32_t row[BITQUORUM_CORE_ROW_WORDS] = {0}, answer[BITQUORUM_CORE_ANSWER_WORDS], answers = 0, k;
  for (k = 0; k < 10; k++) {
    if (bitquorum_core_feed(0, row, answer) && answer[0] != answers++) return -1;
  }
  return (int)(1000 * BITQUORUM_CORE_WINDOW + 10 * sent + answers);
}
"""


def test_firmware_feeds_samples_and_takes_each_answer_once(build):
    (build.path / "main.c").write_text(FIRMWARE)
    subprocess.run(
        [*CC, "-std=c99", *STRICT, "-shared", "-fPIC", "main.c", "-o", "main.so"], cwd=build.path, check=True
    )
    assert ctypes.CDLL(build.path / "main.so").fed() == 32_103


def test_what_needs_a_table_of_rows_says_so(cli, build, tones_folder):
    for command in (["study", "faults", build.path], ["study", "length", tones_folder]):
        status, _, error = cli(*command)
        assert (status, "is for a table of rows, and these are recordings" in error) == (2, True)


def test_only_the_channel_with_the_tone_is_important(tones_build):
    tone, noise = (tones_build.report.importance[each.column] for each in tones_build.trained.encoding.inputs)
    assert tone > 0.4
    assert abs(noise) < 0.05
