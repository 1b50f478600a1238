"""The command that shows which tools this machine has. Looking installs nothing."""

import platform
import shutil
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING

from bitquorum.cli.options import Json, app

if TYPE_CHECKING:
    from bitquorum.sim.simulators import Name


@dataclass(frozen=True)
class Finding:
    """The version of one tool, or None if it is missing, and where it comes from."""

    version: str | None
    remark: str


def _simulator(name: "Name") -> Finding:
    from bitquorum.sim import simulators

    found = simulators.find(name)
    if found is None:
        return Finding(None, f"no usable one is on PATH; it is installed into {simulators.cache()} when first needed")
    return Finding(found.version, f"in {found.prefix}" if found.prefix else "on PATH")


def _router(tool: str) -> Finding:
    from bitquorum.errors import ToolError
    from bitquorum.fpga import yowasp

    try:
        return Finding(yowasp.tool_version(tool), "YoWASP")
    except ToolError as error:
        return Finding(None, str(error))


def _examine() -> dict[str, Finding]:
    import find_libpython

    from bitquorum.fpga import yowasp
    from bitquorum.fpga.families import FAMILIES, family_of
    from bitquorum.settings.design import DEFAULT_PART

    library = (
        "with its shared library" if find_libpython.find_libpython() else "WITHOUT the shared library that cocotb needs"
    )
    programmers = {name: shutil.which(name) for name in ("openFPGALoader", "openocd", "iceprog")}
    usual = family_of(DEFAULT_PART)
    return {
        "python": Finding(platform.python_version(), library),
        **{name: Finding(version(name), "Python package") for name in ("bitquorum", "amaranth", "cocotb")},
        "yosys": Finding(yowasp.tool_version("yosys"), "YoWASP"),
        "nextpnr": _router(usual.nextpnr),
        **{each.name: _router(each.nextpnr) for each in FAMILIES if each is not usual},
        "verilator": _simulator("verilator"),
        "icarus": _simulator("icarus"),
        **{name: Finding(path and "found", path or "only `program` needs it") for name, path in programmers.items()},
    }


@app.command()
def doctor(as_json: Json = False) -> None:
    """Show which tools are found, and their versions."""
    from bitquorum.cli import output

    findings = _examine()
    if as_json:
        output.document(findings)
    else:
        output.labelled((name, f"{each.version or 'not found'} ({each.remark})") for name, each in findings.items())
