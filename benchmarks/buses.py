"""What each bus adds to a core, and `core.h` beside the host on real tables."""

from collections.abc import Iterator
from operator import ne
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import Row, built
from bitquorum.circuit.buses import BUSES
from bitquorum.data.encoding import read_rows
from bitquorum.flow.buses import cosim_bus, synth_bus
from tests.export.firmware import Firmware

MOST_LUTS = {"wishbone": 350}
TABLES = {"tables/penguins.csv": "species", "suite/spambase.train.csv": None, "suite/california.train.csv": None}


def _header(data: Path, file: str, target: str | None) -> Row:
    name = Path(file).name.partition(".")[0]
    quick = {"network.hidden": [8], "train.input_noise": 0.1, "train.steps": 200, "stream.length": 64}
    build = built(f"{name}-header", data / file, quick | ({"data.target": target} if target else {}))
    table = build.trained.encoding
    files = [data / each for each in {file, file.replace(".train.", ".test.")}]
    rows = np.vstack([read_rows(each, table, build.design.data).values for each in files])
    edges = np.transpose([entry.edges(table.bits) for entry in table.inputs])
    values = np.vstack([rows, edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)])
    with TemporaryDirectory() as folder:
        firmware = Firmware(build.trained, Path(folder))
        differing = sum(map(ne, firmware.encode(values), firmware.host(values)))
    what = f"`core.h` on {name}: differences in {len(rows):,} rows and at every edge"
    return Row(what, str(differing), "0", not differing)


def measure(data: Path) -> Iterator[Row]:
    build = built("digits-buses", "digits")
    for bus in BUSES:
        assert not cosim_bus(build, bus).mismatches
        synth_bus(build, bus)
        routed, most = build.report.bus_synthesis[bus], MOST_LUTS.get(bus)
        beside = {"MHz": f"{routed.timing.fmax_mhz:.0f}"}
        target, is_met = (f"{most} or fewer", routed.added_luts <= most) if most else ("", None)
        yield Row(f"LUTs that `{bus}` adds to `digits`", str(routed.added_luts), target, is_met, beside)
    for file, target in TABLES.items():
        yield _header(data, file, target)
