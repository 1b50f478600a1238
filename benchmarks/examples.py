"""`bitquorum run` on every example that is shipped."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator

from benchmarks.common import ROOT, Row
from bitquorum import process
from bitquorum.settings import design_file


def run(name: str) -> Row:
    """Run one example as a user would. Its folder is new, so that no step counts as up to date."""
    with process.scratch() as folder:
        started = time.perf_counter()
        command = [sys.executable, "-m", "bitquorum", "run", name]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        status = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=False).returncode
    seconds = f"{time.perf_counter() - started:,.0f}"
    return Row(f"`run {name}`: exit status", str(status), "0", status == 0, {"Seconds": seconds})


def measure() -> Iterator[Row]:
    return map(run, design_file.examples())
