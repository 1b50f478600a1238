"""The commands that need no simulator run as on macOS or Windows, from an install and a home that cannot be written."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import bitquorum
from bitquorum import process
from bitquorum.flow.store.build import Build
from tests.importers.graphs import save

COMMANDS = """
import sys
from bitquorum.cli import main

small = "--set ensemble.members=1 --set network.hidden=[2] --set data.bits=2 --set stream.length=8 --set train.steps=60"
for command, status in [
    (f"train rows.csv --out core {small}", 0),
    ("predict core rows.csv", 0),
    (f"import model.onnx --data rows.csv --out imported {small}", 0),
    ("verilog core --bus wishbone", 0),
    ("synth core --set fpga.part=12k --set fpga.clock_mhz=25", 0),
    ("predict core missing.csv", 2),
]:
    sys.argv[1:] = command.split()
    try:
        main()
    except SystemExit as end:
        assert end.code == status, command
"""


def read_only_copy(folder):
    """Install bitquorum so that even root can cache nothing there: each `__pycache__` is a file."""
    package = shutil.copytree(
        Path(bitquorum.__file__).parent, folder / "bitquorum", ignore=shutil.ignore_patterns("__pycache__")
    )
    for each in {file.parent for file in package.rglob("*.py")}:
        (each / "__pycache__").touch()
    shutil.copy(Path(__file__).with_name("without_unix.py"), folder / "sitecustomize.py")
    return folder


def test_train_predict_import_verilog_and_synth_need_no_unix_and_no_place_for_caches(tmp_path):
    install, work, temporary = read_only_copy(tmp_path / "install"), tmp_path / "my work", tmp_path / "my temp"
    work.mkdir()
    temporary.mkdir()
    x = np.linspace(-1, 1, 80)
    (work / "rows.csv").write_text("größe,kind\n" + "".join(f"{v:.3f},{'äö'[int(v > 0)]}\n" for v in x), "utf-8")
    save(work / "model.onnx", [("MatMul", [[[-4.0, 4.0]]], {})], ("batch", 1))
    # Yosys would take a minute to compile itself again.
    (process.cache() / "yowasp").mkdir(exist_ok=True)
    (process.private_folder(temporary) / "yowasp").symlink_to(process.cache() / "yowasp")
    env = {
        "HOME": str(work / "rows.csv" / "home"),  # Not even root can make a folder inside a file.
        "TMPDIR": str(temporary),
        "PATH": str(work),
        "PYTHONPATH": str(install),
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONWARNDEFAULTENCODING": "1",
    }
    done = subprocess.run([sys.executable, "-c", COMMANDS], cwd=work, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert [line[0] for line in done.stdout.splitlines() if line[1:2] == ","][::79] == ["ä", "ö"]
    assert Build.open(work / "imported").report.accuracy.test > 0.8
    assert Build.open(work / "core").report.timing.met
