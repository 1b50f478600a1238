"""Running an outside program with its output in a log."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import platformdirs

from bitquorum.errors import ToolError


def _is_plain(path: Path | str) -> bool:
    """Both simulators, and make, pass their own paths through a shell unquoted."""
    return re.fullmatch(r"[\w./+-]+", str(path)) is not None


def cache() -> Path:
    """Where downloaded simulators and compiled simulations are kept."""
    if _is_plain(platformdirs.user_cache_path("bitquorum")):
        return platformdirs.user_cache_path("bitquorum", ensure_exists=True)
    # We run programs from here, so it must not be a folder that another user made first.
    path = Path(f"/var/tmp/bitquorum-{os.getuid()}")
    path.mkdir(mode=0o700, exist_ok=True)
    if path.lstat().st_uid != os.getuid() or path.lstat().st_mode & 0o077:
        raise ToolError(f"{path} is not yours alone. Remove it, or set XDG_CACHE_HOME to a path with no space")
    return path


def scratch() -> TemporaryDirectory[str]:
    """A temporary folder for a tool to work in."""
    return TemporaryDirectory(prefix="bitquorum-", dir=None if _is_plain(gettempdir()) else cache())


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
