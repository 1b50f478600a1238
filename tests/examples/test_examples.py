import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bitquorum.flow.buses import write_bus
from tests.examples import tutorial

ROOT = Path(__file__).parents[2]


def test_firmware_on_a_risc_v_core_gives_predicts_answers(tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "examples/riscv/run.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "All 45 answers equal predict's." in done.stdout, done.stdout + done.stderr
    assert len(set(re.findall(r"answer (class_\d)", done.stdout))) == 3


def test_the_accelerometers_leds_follow_predict_and_it_routes_for_both_boards(tmp_path):
    quick = "train.steps=160", "signal.filters=haar", "signal.coarser=3", "train.input_noise=0.1", "network.hidden=[8]"
    options = [part for each in (*quick, "ensemble.members=1") for part in ("--set", each)]
    command = [sys.executable, ROOT / "examples/accelerometer/run.py", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "The LEDs follow predict through all 384 samples." in done.stdout, done.stdout + done.stderr
    answers = re.search("Answers: (.*)", done.stdout)[1]
    assert set(re.findall(r"\w+", answers)) == {"circle", "rest", "shake", "wave"}
    assert 0 < answers.count("?") < len(answers.split())
    assert all((tmp_path / "build/accelerometer" / name).stat().st_size for name in ("icebreaker.bin", "ulx3s-85f.bit"))


def test_the_litex_system_has_the_core_in_its_memory_map_and_on_an_interrupt(build):
    write_bus(build, "wishbone")
    subprocess.run([sys.executable, ROOT / "examples/litex_soc.py", build.path], check=True)
    described = json.loads((build.path / "litex/csr.json").read_text())
    address_bits = int(re.search(r"input \[(\d+):0\] wb_adr", (build.path / "wishbone.v").read_text())[1]) + 1
    assert described["memories"]["bitquorum"] == {"base": 0x8000_0000, "size": 4 << address_bits, "type": "io"}
    assert "bitquorum_interrupt" in described["constants"]
    assert "bitquorum_core_wishbone bitquorum_core_wishbone(" in (build.path / "litex/soc.v").read_text()


def test_the_python_in_the_docs_runs(tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S)
    assert blocks
    (tmp_path / "page.py").write_text("\n".join(blocks))
    subprocess.run([sys.executable, "-W", "error::UserWarning", "page.py"], cwd=tmp_path, check=True)


def test_the_tutorial_shows_all_that_its_commands_print(tmp_path):
    """Every word must match. Processors round differently in training, so figures that follow from it may differ."""
    page, figure = tutorial.PAGE.read_text(), re.compile(r"\d+(?:,\d{3}|\.\d+)*")
    # The search's trials are close on so few rows, so its other designs, and even its choice, may differ too.
    pages = [
        [line for line in each.splitlines() if " in its trial, about " not in line]
        for each in (page, tutorial.with_fresh_output(page, tmp_path))
    ]
    is_the_same_design = is_of_signal = False
    for shown, fresh in zip(*pages, strict=True):
        if shown.startswith("Design"):
            is_the_same_design, is_of_signal = shown == fresh, "counted over" in shown
        if shown == fresh:
            continue
        assert figure.sub("#", fresh) == figure.sub("#", shown)
        assert not shown.startswith(("Data", "Columns", "Baseline", "Note")), fresh
        # How sure it is of one row, and how many of 44 rows it flags, can change by any amount.
        is_steady = not shown.startswith(("a,", "b,", "c,", "Review", "Chosen"))
        if is_the_same_design and (shown.startswith(("Accuracy", "Area")) if is_of_signal else is_steady):
            was, now = ([float(each.replace(",", "")) for each in figure.findall(line)] for line in (shown, fresh))
            assert now == pytest.approx(was, rel=0.2), fresh
    assert (tmp_path / "firmware.o").exists()


def test_every_link_in_the_docs_leads_to_a_file_and_a_heading():
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
            anchors = {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}
            assert not anchor or anchor in anchors, f"{page.name}: {name}#{anchor}"
