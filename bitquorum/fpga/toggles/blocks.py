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
    """Name a module without its numbers: by its place in the core and, within a member, by its place there."""
    path = [part.rstrip("0123456789") for part in module.split(".")[1:] if part not in _WRAPPERS]
    if path[:1] == ["member"]:
        part = "".join(path[1:2]).replace("layer", "neurons")
        return "sources" if part.endswith("source") else part if part not in ("", "ram") else "neurons"
    return (
        "voter"
        if "voter" in path
        else "queues"
        if "queue" in module or "answerer" in path
        else "".join(path[:1]) or _REST
    )


def blocks_of_nets(simulator: Simulator, verilog: str) -> list[str]:
    """Return the block of each of the simulator's counted nets. `verilog` is the file that was mapped."""
    headings = [(number, re.match(r"module \\?([^\s(]+)", line)) for number, line in enumerate(verilog.splitlines(), 1)]
    starts, modules = zip(*((number, found[1]) for number, found in headings if found), strict=True)
    blocks: dict[int, str] = {}
    for cell in simulator.cells:
        place = re.search(r"(?:^|\|)core\.v:(\d+)", cell.entry["attributes"].get("src", ""))
        if place and cell.kind == "TRELLIS_FF":
            block = _block(modules[bisect_right(starts, int(place[1])) - 1])
            blocks[cell.net("Q")] = block
    for flip_flop in simulator.netlist.flip_flops:
        if flip_flop.q in blocks:
            blocks.setdefault(flip_flop.d, blocks[flip_flop.q])
    for table in reversed(simulator.netlist.in_order()):
        for pin in table.pins if table.output in blocks else ():
            blocks.setdefault(pin, blocks[table.output])
    return [blocks.get(net, _REST) for net in simulator.nets.tolist()]
