"""Running an outside program with its output in a log."""

import os
import re
import resource
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import platformdirs

from bitquorum.errors import ToolError, ToolTimeoutError

_FULL_DISK_BYTES = 1 << 20


def _is_plain(path: Path | str) -> bool:
    """Both simulators, and make, pass their own paths through a shell unquoted."""
    return re.fullmatch(r"[\w./+-]+", str(path)) is not None


def cache() -> Path:
    """Return the folder where downloaded simulators and compiled simulations are kept."""
    if _is_plain(platformdirs.user_cache_path("bitquorum")):
        return platformdirs.user_cache_path("bitquorum", ensure_exists=True)
    # We run programs from here, so it must not be a folder that another user made first.
    path = Path(f"/var/tmp/bitquorum-{os.getuid()}")
    path.mkdir(mode=0o700, exist_ok=True)
    if path.lstat().st_uid != os.getuid() or path.lstat().st_mode & 0o077:
        raise ToolError(f"{path} is not yours alone. Remove it, or set XDG_CACHE_HOME to a path with no space")
    return path


def scratch() -> TemporaryDirectory[str]:
    """Make a temporary folder for a tool to work in."""
    return TemporaryDirectory(prefix="bitquorum-", dir=None if _is_plain(gettempdir()) else cache())


def memory_cap() -> str | None:
    """Say what limits this process's memory and how to lift it, or return None if nothing does."""
    for limit, option in ((resource.RLIMIT_AS, "-v"), (resource.RLIMIT_DATA, "-d")):
        cap = resource.getrlimit(limit)[0]
        if cap != resource.RLIM_INFINITY:
            return (
                f"Memory is capped at {cap / 2**30:.1f} GB (ulimit {option}), and the WebAssembly tools reserve far "
                "more address space than they use. Lift the cap, or limit the memory with a cgroup instead"
            )
    return None


def failure(what: str, log: Path) -> ToolError:
    """Return an error that quotes the telling lines of a log, or names a cause outside the tool."""
    lines = [line.strip() for line in log.read_text(encoding="utf-8", errors="replace").splitlines() if line.strip()]
    telling = [line for line in lines if "error" in line.lower()][:4] or lines[-4:]
    if shutil.disk_usage(log.parent).free < _FULL_DISK_BYTES:
        telling = [f"The disk that holds {log.parent.parent} is full. Free some space, or set TMPDIR to another disk"]
    elif (cap := memory_cap()) and re.search(r"mmap|[Mm]emory|alloc", " ".join(lines[-20:])):
        telling = [cap]
    return ToolError("\n  ".join([f"{what} failed:", *telling]))


@contextmanager
def started(
    command: Sequence[str], folder: Path, log: Path, env: Mapping[str, str] | None = None, keep_open: Sequence[int] = ()
) -> Iterator[subprocess.Popen[bytes]]:
    """Start `command` in `folder` with `env` added, appending its output to `log`.

    The program and all that it starts end with the block, or with this process, even if that is killed outright. For
    that they join the process group of a watchdog, which kills the group as soon as its pipe from us closes.
    """
    watch = ["/bin/sh", "-c", "read line; kill -KILL 0"]
    with subprocess.Popen(watch, stdin=subprocess.PIPE, process_group=0) as watchdog, log.open("ab") as output:
        program = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | dict(env or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=keep_open,
            process_group=watchdog.pid,
        )
        try:
            yield program
        finally:
            os.killpg(watchdog.pid, signal.SIGKILL)
            program.wait()


def run(
    what: str,
    command: Sequence[str],
    folder: Path,
    log: Path,
    env: Mapping[str, str] | None = None,
    seconds: float | None = None,
) -> None:
    """Run `command` to its end, as `started` starts it. If it fails, the error calls it `what`."""
    with started(command, folder, log, env) as program:
        try:
            status = program.wait(seconds)
        except subprocess.TimeoutExpired as error:
            raise ToolTimeoutError(f"{what} had not ended after {error.timeout:.0f} s, and was stopped") from None
    if status == -signal.SIGKILL:
        raise ToolError(f"{what} was killed, perhaps for lack of memory")
    if status:
        raise failure(what, log)
