import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from bitquorum.data.encoding import read_rows
from bitquorum.fpga.toolchain import Toolchain
from bitquorum.model.ensemble import Model
from bitquorum.sim.cosim import play
from bitquorum.sim.runner import Circuit, compiled
from bitquorum.sim.script import PORTS, Episode
from bitquorum.sim.simulators import simulator
from tests.conftest import SMALL_ARGUMENTS


def table(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False)


def test_run_goes_from_a_file_to_a_routed_core_and_missed_timing_is_status_1(cli, wine_csv, monkeypatch):
    status, out, err = cli("run", wine_csv, "--target", "grape", "--out", "a folder", "--json", *SMALL_ARGUMENTS)
    report = json.loads(out)
    assert status == 0
    assert "Placing and routing" in err
    assert report["accuracy"]["test"] > 0.85
    assert len(report["accuracy"]["members"]) == 2
    assert (report["cosim"]["samples"], report["cosim"]["mismatches"]) == (report["data"]["held_out_rows"], 0)
    assert report["resources"]["cells"] == max(report["resources"]["luts"], report["resources"]["ffs"])
    for count in ("luts", "ffs", "cells"):
        assert 0.85 < report["estimate"][count] / report["resources"][count] < 1.15
    assert (report["resources"]["brams"], report["resources"]["dsps"], report["timing"]["met"]) == (0, 0, True)

    status, out, err = cli("run", wine_csv, "--out", "a folder", *SMALL_ARGUMENTS)
    assert (status, err.count("up to date")) == (0, 4)
    assert all(
        word in out for word in ("exact arithmetic", "Members", "LUTs", "flip-flops", "MHz", "Latency", "of the chip")
    )

    # No effort would meet this clock, so the least will do.
    monkeypatch.setattr(Toolchain, "_with_enough_effort", lambda self, route, clock_mhz: route("--no-tmdriv"))
    status, out, err = cli("synth", "a folder", "--set", "fpga.clock_mhz=400", "--json")
    assert status == 1
    assert json.loads(out)["timing"]["met"] is False
    assert "400 MHz wanted. Use --set fpga.clock_mhz=" in err


def test_a_core_that_does_not_fit_is_status_1_with_its_figures(cli, build, monkeypatch):
    def tiny_chip(toolchain, report, log):
        report["utilization"]["TRELLIS_COMB"]["available"] = 100
        return counted(toolchain, report, log)

    counted = Toolchain._resources
    monkeypatch.setattr(Toolchain, "_resources", tiny_chip)
    status, out, err = cli("synth", build.path, "--json")
    report = json.loads(out)
    assert (status, report["resources"]["fits"], "timing" in report) == (1, False, False)
    assert f"does not fit: {report['resources']['luts']:,} LUTs" in err
    assert "Lower ensemble.members" in err


def test_init_writes_a_design_that_trains_and_never_overwrites(cli, wine_csv, tmp_path):
    assert cli("init", wine_csv, *SMALL_ARGUMENTS)[0] == 0
    assert 'target = "grape"' in (tmp_path / "wine.toml").read_text()
    assert cli("init", wine_csv)[0] == 2
    from_design, from_data = (
        cli("train", *each, "--json")[1] for each in (["wine.toml"], [wine_csv, "--out", "b", *SMALL_ARGUMENTS])
    )
    assert json.loads(from_design)["training"]["ensemble"] == json.loads(from_data)["training"]["ensemble"]
    again = cli("train", "build/wine/design.toml", "--out", "c", "--json")[1]
    assert json.loads(again)["training"]["ensemble"] == json.loads(from_data)["training"]["ensemble"]


def test_predict_gives_one_line_per_row_and_the_same_from_model_and_rtl(cli, build, wine_csv, tmp_path):
    rows = pd.read_csv(wine_csv)[::6].reset_index(drop=True)
    rows.loc[3, "proline"] = 1e6
    rows[rows.columns[::-1]].to_csv(tmp_path / "rows.csv", index=False)
    status, out, _ = cli("predict", build.path, "rows.csv")
    answers = table(out)
    assert status == 0
    assert list(answers) == ["prediction", "agreement", "spread", "review", "ticks", "out_of_range"]
    assert (answers.prediction == rows.grape).mean() > 0.85
    assert answers.out_of_range[3] == 1
    assert answers.review[3] == 1
    assert answers.review[answers.agreement < 0.7].all()
    assert answers.review.mean() < 0.3
    assert cli("predict", build.path, "rows.csv", "--on", "rtl", "--sim", "icarus")[:2] == (0, out)
    assert (
        json.loads(cli("predict", build.path, "rows.csv", "--json")[1])["predictions"][0]["prediction"]
        == answers.prediction[0]
    )


def test_core_json_is_enough_to_drive_the_simulated_core(cli, build, wine_csv, tmp_path):
    """The words are packed and read from core.json alone, as firmware would do it."""
    core, rows = json.loads((build.path / "core.json").read_text()), pd.read_csv(wine_csv)[::15]
    rows.to_csv("rows.csv", index=False)

    def row_word(row):
        word = 0
        for each in core["inputs"]:
            word |= int(row[each["column"]] * each["scale"] + 0.5) << each["lsb"]
        return f"{word:x}"

    words, still = [row_word(row) for _, row in rows.iterrows()], [0] * len(rows)
    circuit = Circuit(core["top"], {"core.v": (build.path / "core.v").read_bytes()}, PORTS)
    with compiled(circuit, simulator("icarus")) as simulation:
        (seen,) = play(simulation, build.trained.ensemble, [Episode(name="", rows=words, waits=still, stalls=still)])

    def field(name):
        lsb, bits = core["outputs"][name]["lsb"], core["outputs"][name]["bits"]
        return [int(word, 16) >> lsb & (1 << bits) - 1 for word in seen.answers]

    predicted = table(cli("predict", build.path, "rows.csv")[1])
    assert predicted.prediction.nunique() == 3
    assert [core["labels"][k] for k in field("class")] == predicted.prediction.tolist()
    assert [votes / core["members"] for votes in field("votes")] == predicted.agreement.tolist()
    codes = read_rows(tmp_path / "rows.csv", build.trained.encoding, build.design.data).words
    assert field("score_m1_c2") == Model(build.trained.ensemble).answer(codes).score[:, 0, 1, 2].tolist()
    assert set(np.subtract(seen.offered, seen.accepted)) == {core["clocks"]["max_latency"]}
    assert f"output [{core['output_bits'] - 1}:0] m_axis_tdata" in (build.path / "core.v").read_text()


def test_the_top_module_can_be_renamed(cli, build):
    assert cli("verilog", build.path, "--set", "fpga.top=grape_sorter")[0] == 0
    assert "module grape_sorter(" in (build.path / "core.v").read_text()
    assert cli("cosim", build.path, "--sim", "icarus", "--samples", "2")[0] == 0
    assert "needs new training" in cli("verilog", build.path, "--set", "stream.length=8")[2]


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (lambda rows: rows, ["--target", "grap"], '"grape"'),
        (lambda rows: rows.assign(grape="one"), [], "one"),
        (lambda rows: rows.astype({"ash": object}).replace({"ash": {2.14: "lots"}}), [], 'line 3, column "ash"'),
        (lambda rows: rows, ["--set", "stream.lenght=8"], "stream.length"),
        (lambda rows: rows, ["--set", "ensemble.members=1000"], "128"),
        (lambda rows: rows, ["--out", "rows.csv"], "is a file"),
        (lambda rows: rows, ["--out", "rows.csv/inside"], "rows.csv"),
    ],
)
def test_bad_input_is_one_message_and_status_2(change, arguments, message, cli, wine_csv, tmp_path):
    change(pd.read_csv(wine_csv)).to_csv(tmp_path / "rows.csv", index=False)
    status, out, err = cli("train", "rows.csv", *SMALL_ARGUMENTS, *arguments)
    assert (status, out, err.count("error: ")) == (2, "", 1)
    assert message in err.splitlines()[-1]
    assert not (tmp_path / "build").exists()


def test_predict_names_a_missing_column(cli, build, wine_csv, tmp_path):
    pd.read_csv(wine_csv).drop(columns="hue").to_csv(tmp_path / "rows.csv", index=False)
    status, out, err = cli("predict", build.path, "rows.csv")
    assert (status, out) == (2, "")
    assert '"hue"' in err


def test_doctor_lists_the_tools(cli):
    status, out, _ = cli("doctor", "--json")
    assert status == 0
    assert all(json.loads(out)[tool]["version"][0].isdigit() for tool in ("yosys", "nextpnr", "cocotb", "amaranth"))


def test_help_loads_no_heavy_library():
    shown = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bitquorum", "--help"], capture_output=True, text=True
    )
    assert "predict" in shown.stdout
    assert not {"numpy", "pandas", "pydantic", "amaranth", "sklearn"} & {
        line.split()[-1] for line in shown.stderr.splitlines()
    }


def test_predict_by_the_model_loads_neither_the_hardware_nor_the_training(build, wine_csv):
    command = [sys.executable, "-X", "importtime", "-m", "bitquorum", "predict", build.path, wine_csv]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in shown.stderr.splitlines()}
    assert "pandas" in loaded
    assert not {"amaranth", "sklearn", "matplotlib", "bitquorum.train", "bitquorum.sim"} & loaded


def test_report_writes_the_page_straight_after_training(cli, wine_csv, tmp_path):
    cli("train", wine_csv, *SMALL_ARGUMENTS)
    status, out, _ = cli("report", "build/wine")
    page = (tmp_path / "build" / "wine" / "report.html").read_text()
    assert (status, "Accuracy" in out, "Confusion matrix" in page, "has not been routed" in page) == (
        0,
        True,
        True,
        True,
    )


def test_shares_and_spreads_have_six_significant_digits(cli, wine_csv):
    cli("train", wine_csv, *SMALL_ARGUMENTS, "--set", "ensemble.members=3")
    lines = [line.split(",") for line in cli("predict", "build/wine", wine_csv)[1].splitlines()[1:]]
    assert "0.666667" in {cells[1] for cells in lines}
    assert max(len(cells[2].lstrip("0.").replace(".", "")) for cells in lines) == 6


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("--set network.size=3", None),
        ("--set train.epochs=3", None),
        ("--set netwrok.hiden=[3]", "network.hidden"),
        ("--target grade", '"grape"'),
        ("--target color", None),
        ("--target alcalinity_of_ahs", '"alcalinity_of_ash"'),
        ("--target gravity", None),
    ],
)
def test_only_a_near_miss_is_suggested(arguments, hint, cli, wine_csv):
    error = cli("train", wine_csv, *arguments.split())[2]
    assert f"Did you mean {hint}?" in error if hint else "Did you mean" not in error
