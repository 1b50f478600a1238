"""Amaranth to Verilog-2005 text."""

import os

from amaranth.back import verilog
from amaranth.lib import wiring


def convert(component: wiring.Component, top: str) -> str:
    """The same component always gives the same text, whatever the machine."""
    # Another Yosys on PATH would word the output differently, and source locations would hold this machine's paths.
    os.environ["AMARANTH_USE_YOSYS"] = "builtin"
    text: str = verilog.convert(component, name=top, emit_src=False, strip_internal_attrs=True)
    return text
