import json
import re

import numpy as np
import pytest

import bitquorum
from tests.conftest import SMALL_ARGUMENTS


def test_toggles_reach_the_report_the_page_a_comparison_and_a_saif_file(cli, build):
    status, out, _ = cli("power", build.path, "--json")
    report = json.loads(out)
    power = report["power"]
    assert (status, power["idle_toggles_per_clock"], power["energy"]) == (0, 0, None)
    assert sum(power["blocks"].values()) == pytest.approx(power["toggles_per_answer"])
    assert max(power["blocks"], key=power["blocks"].get) == "neurons"
    assert {"encoders", "sources", "scores", "voter", "sequencer"} < set(power["blocks"])
    assert power["weighted_toggles_per_answer"] > power["toggles_per_answer"]
    flip_flops = json.loads(cli("synth", build.path, "--json")[1])["resources"]["ffs"]
    assert power["clock_edges_per_answer"] == flip_flops * report["latency"]["mean_interval_clocks"]

    saif = (build.path / "power.saif").read_text()
    found = re.findall(r"\((\S+) \(T0 (\d+)\) \(T1 (\d+)\) \(TX 0\) \(TC (\d+)\)", saif)
    assert {int(low) + int(high) for _, low, high, _ in found} == {int(re.search(r"DURATION (\d+)", saif)[1])}
    toggles, ensemble = {name.replace("\\", ""): int(count) for name, *_, count in found}, build.trained.ensemble
    words = ensemble.pack_rows(np.random.default_rng(0).permutation(build.held_out.words)[: power["rows"]])
    bits = np.unpackbits(np.array([list(word) for word in words], np.uint8), axis=1, bitorder="little")
    expected = np.count_nonzero(np.diff(bits, axis=0, prepend=0), axis=0).tolist()
    assert [toggles.pop(f"s_axis_tdata[{k}]") for k in range(ensemble.row_word.bits)] == expected
    assert [toggles.pop(name) for name in ("rst", "s_axis_tvalid", "m_axis_tready")] == [0, 2, 0]
    assert {f"m_axis_tdata[{k}]" for k in range(ensemble.answer_word.bits)} < toggles.keys()
    del toggles["clk"]
    assert sum(toggles.values()) == pytest.approx(power["rows"] * power["toggles_per_answer"])
    assert len(re.findall(r"(?<!\\)\(", saif)) == len(re.findall(r"(?<!\\)\)", saif))

    assert "Toggles per answer" in cli("compare", build.path, build.path)[1]
    assert cli("report", build.path)[0] == 0
    assert "Switching activity" in (build.path / "report.html").read_text()

    assert cli("power", build.path, "--toggle-pj", 1)[0] == 2
    energy = bitquorum.load(build.path).power(toggle_pj=2, edge_pj=3).energy
    picojoules = 2 * power["weighted_toggles_per_answer"] + 3 * power["clock_edges_per_answer"]
    assert (energy.pj_per_answer, energy.watts) == pytest.approx((picojoules, picojoules * 1e-12 * 100e6 / 36))
    assert "without glitches or static power" in cli("power", build.path)[1]

    cli("verilog", build.path, "--set", "fpga.top=other")
    assert (build.report.power, (build.path / "power.saif").exists()) == (None, False)


def test_a_sweep_counts_each_points_toggles(cli, wine_csv):
    status, out, _ = cli("sweep", wine_csv, *SMALL_ARGUMENTS, "--vary", "stream.length=16,32", "--power", "--json")
    short, long = (point["report"]["power"]["toggles_per_answer"] for point in json.loads(out)["points"])
    assert (status, 1.6 < long / short < 2.1) == (0, True)
