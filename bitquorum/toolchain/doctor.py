"""Which tools this machine has. Looking installs nothing."""

import platform
import shutil
from dataclasses import dataclass
from importlib.metadata import version

import find_libpython

from bitquorum.toolchain import process, simulators, yowasp


@dataclass(frozen=True)
class Finding:
    version: str | None
    remark: str


def _simulator(name: simulators.Name) -> Finding:
    found = simulators.find(name)
    if found is None:
        return Finding(None, f"none new enough is on PATH; it is installed into {process.cache()} when first needed")
    return Finding(found.version, f"in {found.prefix}" if found.prefix else "on PATH")


def examine() -> dict[str, Finding]:
    library = (
        "with its shared library" if find_libpython.find_libpython() else "WITHOUT the shared library that cocotb needs"
    )
    programmers = {name: shutil.which(name) for name in ("openFPGALoader", "openocd")}
    return {
        "python": Finding(platform.python_version(), library),
        **{name: Finding(version(name), "Python package") for name in ("bitquorum", "amaranth", "cocotb")},
        "yosys": Finding(yowasp.tool_version("yosys"), "YoWASP"),
        "nextpnr": Finding(yowasp.tool_version("nextpnr_ecp5"), "YoWASP"),
        "verilator": _simulator("verilator"),
        "icarus": _simulator("icarus"),
        **{name: Finding(path and "found", path or "only `program` needs it") for name, path in programmers.items()},
    }
