"""Activity in the Switching Activity Interchange Format, which power calculators read."""

import re
from collections.abc import Mapping
from typing import Any

from bitquorum.fpga.toggles.activity import Activity
from bitquorum.fpga.toggles.simulator import Simulator


def _bit_name(wire: str, place: int, width: int) -> str:
    return f"{wire}[{place}]" if width > 1 else wire


def _names(module: Mapping[str, Any]) -> dict[int, str]:
    """Give each net the shortest of its names."""
    names: dict[int, str] = {}
    for name in sorted(module["netnames"], key=lambda name: (len(name), name)):
        wire = module["netnames"][name]
        for place, net in enumerate(wire["bits"], wire.get("offset", 0)):
            names.setdefault(net, _bit_name(name, place, len(wire["bits"])))
    return names


def saif(top: str, module: Mapping[str, Any], simulator: Simulator, activity: Activity, clock_mhz: float) -> str:
    """Write each net's time at 0 and at 1, in picoseconds, and its toggles.

    Every bit of every port is listed, since a calculator spreads activity from the inputs to nets that it cannot match.
    """
    period, names = 2 * round(5e5 / clock_mhz), _names(module)
    duration = period * activity.clocks
    counts = zip(simulator.nets.tolist(), activity.clocks_high.tolist(), activity.toggles.tolist(), strict=True)
    on_ports = {net for port in module["ports"].values() for net in port["bits"]}
    nets = {
        _bit_name(name, place, port.shape[1]): (period * high, toggles)
        for name, port in activity.ports.items()
        for place, (toggles, high) in enumerate(port.T.tolist())
    }
    nets["clk"] = duration // 2, 2 * activity.clocks  # The simulator has no clock wire.
    nets |= {names[net]: (period * high, toggles) for net, high, toggles in counts if net not in on_ports}
    lines = ['(SAIFILE\n(SAIFVERSION "2.0")\n(DIRECTION "backward")', f'(DESIGN "{top}")', '(PROGRAM_NAME "bitquorum")']
    lines += ["(DIVIDER / )", "(TIMESCALE 1 ps)", f"(DURATION {duration})", f"(INSTANCE {top}", "  (NET"]
    for name, (high, toggles) in nets.items():
        escaped = re.sub(r"(\W)", r"\\\1", name)
        lines.append(f"    ({escaped} (T0 {duration - high}) (T1 {high}) (TX 0) (TC {toggles}))")
    return "\n".join([*lines, "  )", ")", ")", ""])
