"""Finding Verilator or Icarus, and installing conda-forge's build into the user's cache when it is missing."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock

from bitquorum import process, progress
from bitquorum.errors import ToolError

Name = Literal["verilator", "icarus"]


@dataclass(frozen=True)
class _Package:
    program: str
    version_flag: str
    least: tuple[int, int]
    requirement: str
    advice: str


_PACKAGES: dict[Name, _Package] = {
    # cocotb needs Verilator 5.036, and does not check.
    "verilator": _Package(
        "verilator", "--version", (5, 36), "verilator>=5.036", "Verilator 5.036 or later, make and g++"
    ),
    "icarus": _Package("iverilog", "-V", (11, 0), "iverilog", "Icarus Verilog (the package iverilog)"),
}


@dataclass(frozen=True)
class Simulator:
    """A working simulator."""

    name: Name
    version: str
    prefix: Path | None
    """Where bitquorum installed it, or None if it is on PATH."""

    def env(self, given: Mapping[str, str]) -> dict[str, str]:
        """Return the environment `given`, changed so that it finds this simulator."""
        env = dict(given)
        if self.prefix:
            env["PATH"] = os.pathsep.join([str(self.prefix / "bin"), given.get("PATH", "")])
        if self.prefix and self.name == "verilator":
            # A VERILATOR_ROOT left over from another installation would mislead ours.
            env["VERILATOR_ROOT"] = str(self.prefix / "share" / "verilator")
        return env


def is_plain(path: Path | str) -> bool:
    """Say whether a path needs no quotes. Both simulators, and make, pass their paths through a shell without any."""
    return re.fullmatch(r"[\w./+-]+", str(path)) is not None


def cache() -> Path:
    """Return the folder where downloaded simulators and compiled simulations are kept."""
    usual = process.cache()
    return usual if is_plain(usual) or os.name == "nt" else process.private_folder(Path("/var/tmp"))


def _has_compiler() -> bool:
    """Say whether make is on PATH, with the C++ compiler that the Verilator on PATH was set up for."""
    root = subprocess.run(["verilator", "--getenv", "VERILATOR_ROOT"], capture_output=True, text=True).stdout.strip()
    settings = (Path(root) / "include" / "verilated.mk").read_text(encoding="utf-8")
    return all(map(shutil.which, ["make", *re.findall(r"^CXX *= *(\S+)", settings, re.MULTILINE)]))


def _version(package: _Package, prefix: Path | None) -> str | None:
    """Return the version of a working copy that is new enough."""
    program = shutil.which(package.program, path=prefix / "bin" if prefix else None)
    if program is None:
        return None
    path = os.pathsep.join([str(Path(program).parent), os.environ.get("PATH", "")])
    shown = subprocess.run(
        [program, package.version_flag], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    number = re.search(r"(\d+)\.(\d+)", shown.stdout)
    return number[0] if number and (int(number[1]), int(number[2])) >= package.least else None


def _installed(name: Name) -> Path:
    return cache() / name / "bitquorum-complete"


def find(name: Name) -> Simulator | None:
    """Return the simulator on PATH, or else the one in the cache, which brings its own compiler, make and Perl."""
    with suppress(OSError):  # A copy on PATH may lack some of its files, or the Perl that starts it.
        if (version := _version(_PACKAGES[name], None)) and (name == "icarus" or _has_compiler()):
            return Simulator(name, version, None)
    prefix = _installed(name).parent
    if _installed(name).exists() and (version := _version(_PACKAGES[name], prefix)):
        return Simulator(name, version, prefix)
    return None


async def _download(name: Name) -> None:
    import rattler

    prefix, downloads = _installed(name).parent, cache() / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        [_PACKAGES[name].requirement],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    progress.say(
        f"No usable {name} is on PATH. Installing conda-forge's build into {prefix} ({megabytes:.0f} MB to download)."
    )
    shutil.rmtree(prefix, ignore_errors=True)
    with progress.task(f"Installing {name}"):
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
    _installed(name).touch()


def _obtain(name: Name) -> Simulator:
    if found := find(name):
        return found
    reason = "the installed copy does not run"
    with FileLock(cache() / "install.lock"):
        try:
            if not find(name):
                # A notebook already runs an event loop in this thread, and a thread can have only one.
                with ThreadPoolExecutor(1) as thread:
                    thread.submit(asyncio.run, _download(name)).result()
        # rattler's errors share no base class, and each of them means the same here.
        except Exception as error:
            reason = str(error).strip().partition("\n")[0] or type(error).__name__
    if found := find(name):
        return found
    raise ToolError(f"{name} could not be installed from conda-forge ({reason}). Install {_PACKAGES[name].advice}")


def simulator(name: Name | None) -> Simulator:
    """Find or install the named simulator. With no name it is Verilator, or Icarus if Verilator cannot be had."""
    if name:
        return _obtain(name)
    try:
        return _obtain("verilator")
    except ToolError as error:
        progress.say(f"{error}. Trying Icarus, which is much slower.")
        return _obtain("icarus")
