"""Proves that a monitor's output `broken` stays clear for all inputs, resets included, with Yosys and its ABC."""

import inspect
import textwrap

from bitquorum.fpga import yowasp
from bitquorum.hdl.verilog import convert

_YOSYS = (
    "read_verilog monitor.v; prep -flatten -top monitor; memory_map; opt -keepdc; techmap; dffunmap; aigmap; "
    "setundef -anyseq; opt_clean; write_aiger -zinit monitor.aig; abc -script prove.abc"
)
# Yosys expects ABC to map a netlist of its own, so the script puts that aside for the proof and then reads it back.
_ABC = "write_blif kept.blif; read_aiger monitor.aig; {}; write_status verdict; read_blif kept.blif; map\n"


def holds(monitor, folder, engine="scorr; pdr -T 600", clocks=None):
    """Prove it for all time, or for so many `clocks` after power-up. With no verdict either way, the test fails."""
    (folder / "monitor.v").write_text(convert(monitor, "monitor"))
    (folder / "prove.abc").write_text(_ABC.format(f"scorr; bmc3 -F {clocks}" if clocks else engine))
    yowasp.run("yosys", ["-q", "-p", _YOSYS], folder, folder / "log")
    verdict, last_clock = (folder / "verdict").read_text().split()[:2]
    if clocks and verdict == "snl_UNK" and int(last_clock) >= clocks - 1:
        return True
    return {"snl_UNSAT": True, "snl_SAT": False}[verdict]


def holds_by_induction(monitor, folder):
    """Prove it for all time with Yosys's own `sat`. This suits rules that say all there is to know of the state."""
    (folder / "monitor.v").write_text(convert(monitor, "monitor"))
    script = "read_verilog monitor.v; prep -flatten -top monitor; sat -tempinduct -maxsteps 20 -prove broken 0"
    yowasp.run("yosys", ["-p", script], folder, folder / "log")
    log = (folder / "log").read_text()
    is_proved, is_refuted = "Induction step proven" in log, "model found for base case" in log
    assert is_proved != is_refuted
    return is_proved


def sabotage(monkeypatch, owner, name, right, wrong):
    """Break a circuit on purpose, by changing one piece of the function that builds it."""
    function = getattr(owner, name)
    source, defined = textwrap.dedent(inspect.getsource(function)), {}
    assert source.count(right) == 1
    exec(source.replace(right, wrong), function.__globals__, defined)
    monkeypatch.setattr(owner, name, defined[name])
