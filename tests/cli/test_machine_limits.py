"""A full disk, a read-only folder and a memory cap each give one message, and lose nothing."""

import errno
import os
import resource
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from bitquorum import process
from bitquorum.errors import ToolError
from tests.conftest import SMALL_ARGUMENTS


def refusing(number):
    def refuse(*_, **__):
        raise OSError(number, os.strerror(number))

    return refuse


@pytest.mark.parametrize(("number", "way_out"), [(errno.EROFS, "Make it writable"), (errno.ENOSPC, "Free some space")])
def test_a_folder_that_cannot_be_written_is_refused_before_training(number, way_out, cli, wine_csv, monkeypatch):
    # No permission stops root, who may be running the tests.
    monkeypatch.setattr("bitquorum.flow.store.folder.TemporaryFile", refusing(number))
    status, _, err = cli("train", wine_csv, "--out", "deep/inside")
    assert (status, "Training" in err) == (2, False)
    assert f"deep/inside cannot be written: {os.strerror(number)}. {way_out}" in err


def test_a_disk_that_fills_while_saving_leaves_the_earlier_build_whole(cli, build, wine_csv, monkeypatch):
    before, real = {path: path.read_bytes() for path in build.path.iterdir()}, Path.open

    def open_(path, *arguments, **options):
        is_being_saved = path.name == "held_out.npz" and path.parent != build.path
        return (refusing(errno.ENOSPC) if is_being_saved else real)(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_)
    status, _, err = cli("train", wine_csv, *SMALL_ARGUMENTS, "--set", "seed=5", "--out", build.path)
    assert (status, f"{build.path} cannot be written: No space left" in err) == (2, True)
    assert {path: path.read_bytes() for path in build.path.iterdir()} == before


def test_a_tool_that_fails_on_a_full_disk_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(ToolError, match=r"is full.*TMPDIR"):
        process.run("the tool", ["false"], tmp_path, tmp_path / "log")


def test_a_memory_cap_that_stops_the_tools_is_named(build):
    done = subprocess.run(
        [sys.executable, "-m", "bitquorum", "verilog", build.path, "--set", "fpga.top=other"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "Memory is capped at 3.0 GB (ulimit -v)" in done.stderr


def test_running_out_of_memory_is_one_message(cli, wine_csv, monkeypatch):
    monkeypatch.setattr("bitquorum.flow.train.fit", lambda *_: bytes(1 << 60))
    status, _, err = cli("train", wine_csv, *SMALL_ARGUMENTS)
    assert (status, err.splitlines()[-1]) == (2, "error: out of memory. Use fewer rows or a smaller design")
