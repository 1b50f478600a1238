"""Which block of a core each net belongs to.

Mapping flattens the design, but a flip-flop still names its line of the Verilog, and so its module. Logic goes with
the flip-flop that it leads to.
"""

import re
from bisect import bisect_right

from bitquorum.fpga.toggles.simulator import Simulator

_WRAPPERS = "core", "inner"
_REST = "handshake"


def _block(module: str) -> str:
    """Name the block that holds a module, whose own name is a path such as `top.core.member2.layer0`."""
    path = [part.rstrip("0123456789") for part in module.split(".")[1:] if part not in _WRAPPERS]
    outer, inner, *_ = *path, "", ""
    if outer == "member":
        if inner.endswith("source"):
            return "sources"
        return "neurons" if inner in ("", "layer", "ram") else inner
    if "voter" in path:
        return "voter"
    if "queue" in module or "answerer" in path:
        return "queues"
    return outer.replace("_", " ") or _REST


def blocks_of_nets(simulator: Simulator, verilog: str) -> list[str]:
    """Return the block of each of the simulator's counted nets. `verilog` is the file that was mapped."""
    headings = [(number, re.match(r"module \\?([^\s(]+)", line)) for number, line in enumerate(verilog.splitlines(), 1)]
    starts, modules = zip(*((number, found[1]) for number, found in headings if found), strict=True)
    blocks: dict[int, str] = {}
    for cell in simulator.flip_flops:
        if line := re.search(r"(?:^|\|)core\.v:(\d+)", cell.entry["attributes"].get("src", "")):
            blocks[cell.net("Q")] = _block(modules[bisect_right(starts, int(line[1])) - 1])
    for flip_flop in simulator.netlist.flip_flops:
        if flip_flop.q in blocks:
            blocks.setdefault(flip_flop.d, blocks[flip_flop.q])
    for table in reversed(simulator.netlist.in_order()):
        if table.output in blocks:
            for pin in table.pins:
                blocks.setdefault(pin, blocks[table.output])
    return [blocks.get(net, _REST) for net in simulator.nets.tolist()]
