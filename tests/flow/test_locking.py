"""Commands that work in one build at the same time."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bitquorum.errors import InputError
from bitquorum.flow import board, cosim
from bitquorum.flow.store.build import Build
from bitquorum.fpga.results import Resources, Timing
from tests.conftest import SMALL, SMALL_ARGUMENTS, trained_build


def test_retraining_waits_for_a_cosimulation_and_both_leave_a_whole_report(build, wine_csv, monkeypatch):
    command = [sys.executable, "-m", "bitquorum", "train", wine_csv, *SMALL_ARGUMENTS, "--set", "seed=5"]
    check, children = cosim.bench.check, []

    def check_beside_a_retraining(*arguments, **options):
        children.append(subprocess.Popen([*command, "--out", build.path], stderr=subprocess.PIPE, text=True))
        assert any("Waiting for another bitquorum command" in line for line in children[0].stderr)
        return check(*arguments, **options)

    monkeypatch.setattr(cosim.bench, "check", check_beside_a_retraining)
    assert cosim.cosim(build, 2, "icarus").mismatches == 0
    children[0].communicate()
    after = Build.open(build.path)
    assert (children[0].returncode, after.design.seed, after.report.cosim) == (0, 5, None)
    assert after.report.accuracy.test > 0.5


def test_a_step_refuses_a_build_that_was_retrained_after_it_was_opened(build, wine_csv):
    report = trained_build(wine_csv, build.path, SMALL | {"seed": 5}).report
    with pytest.raises(InputError, match="again meanwhile"):
        cosim.cosim(build, 2, "icarus")
    assert Build.open(build.path).report == report


def test_two_boards_at_once_both_keep_their_bitstreams(build, monkeypatch):
    """The tools are stood in for. The first board's do not end until the second board has had to wait for them."""
    started, waiting = threading.Event(), threading.Event()

    def say(text):
        if text.startswith("Waiting for another bitquorum command"):
            waiting.set()

    def implement(toolchain, folder, *_):
        started.set()
        assert waiting.wait(60)
        shutil.copy(folder / "core.v", folder / "bitquorum_board.bit")
        timing = Timing(fmax_mhz=200, target_mhz=100, met=True, critical_path=())
        return Resources(cells=1, luts=1, ffs=1, brams=0, dsps=0, fits=True), timing

    monkeypatch.setattr("bitquorum.progress.say", say)
    monkeypatch.setattr(board.Toolchain, "synthesise", lambda *_: None)
    monkeypatch.setattr(board.Toolchain, "implement", implement)
    monkeypatch.setattr("bitquorum.fpga.yowasp.run", lambda *_: None)
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(board.synth_board, Build.open(build.path), "ulx3s-85f", {})
        assert started.wait(60)
        pool.submit(board.synth_board, Build.open(build.path), "ecpix5-85", {}).result()
        first.result()
    assert set(build.report.boards) == {path.stem for path in build.path.glob("*.bit")} == {"ulx3s-85f", "ecpix5-85"}
