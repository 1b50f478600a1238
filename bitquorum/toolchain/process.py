"""Running an outside program with its output in a log."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import platformdirs

from bitquorum.errors import ToolError


def cache() -> Path:
    """Where downloaded simulators and compiled simulations are kept."""
    return platformdirs.user_cache_path("bitquorum", ensure_exists=True)


def failure(what: str, log: Path) -> ToolError:
    """An error that quotes the telling lines of a log."""
    lines = [line.strip() for line in log.read_text(encoding="utf-8", errors="replace").splitlines() if line.strip()]
    telling = [line for line in lines if "error" in line.lower()][:4] or lines[-4:]
    return ToolError("\n  ".join([f"{what} failed:", *telling]))


def run(what: str, command: Sequence[str], folder: Path, log: Path, env: Mapping[str, str] | None = None) -> None:
    """Run `command` in `folder` with `env` added, appending its output to `log`."""
    with log.open("ab") as output:
        status = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | dict(env or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        ).returncode
    if status:
        raise failure(what, log)
