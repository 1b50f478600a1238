import io
import json
import shutil

import pandas as pd
import pytest

from bitquorum.flow.store.build import Build
from bitquorum.flow.store.report import Synthesis
from bitquorum.flow.store.steps import Outcome
from bitquorum.fpga.results import Resources, Tools
from tests.conftest import SMALL, trained_build


def with_luts(build, name, luts, yosys="1"):
    """A copy of the build whose report holds a given synthesis result."""
    copy = Build.open(shutil.copytree(build.path, build.path.parent / name))
    parts = {
        "synthesis": Synthesis(inputs=copy.inputs.of_routing),
        "resources": Resources(cells=luts, luts=luts, ffs=9, brams=0, dsps=0, fits=True),
        "tools": Tools(yosys=yosys, nextpnr="1", part="a part", seed=1),
    }
    copy.record(Outcome(parts))
    return copy.path


def test_each_format_shows_the_difference_from_the_first(cli, build):
    pair = [with_luts(build, "old", 1000), with_luts(build, "=new", 1040)]
    assert "1,040 (+4.0%)" in cli("compare", *pair)[1]
    assert "| LUTs | 1,000 | 1,040 (+4.0%) |" in cli("compare", *pair, "--format", "markdown")[1]
    table = pd.read_csv(io.StringIO(cli("compare", *pair, "--format", "csv")[1]))
    assert (table.build.tolist(), table.luts.tolist()) == (["old", "'=new"], [1000, 1040])
    document = json.loads(cli("compare", *pair, "--json")[1])
    assert document["builds"][1]["changes"]["luts"] == pytest.approx(0.04)
    assert document["warnings"] == []


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ("luts=3%", 1),
        ("luts=4%", 0),
        ("luts=39", 1),
        ("cells=3%", 1),
        ("accuracy=0", 0),
        ("fmax=1%", 2),
        ("area=3%", 2),
    ],
)
def test_a_gate_fails_on_a_worse_or_a_missing_figure(gate, status, cli, build):
    assert (
        cli("compare", with_luts(build, "old", 1000), with_luts(build, "new", 1040), "--fail-above", gate)[0] == status
    )


def test_builds_that_are_not_like_for_like_get_a_warning(cli, build, curve_csv, tmp_path):
    other = trained_build(curve_csv, tmp_path / "curve", SMALL).path
    err = cli("compare", with_luts(build, "old", 1), with_luts(build, "new", 1, yosys="2"), other)[2]
    assert "new and old differ in tool versions" in err
    assert "curve and old differ in data" in err


def test_a_stale_figure_is_not_compared(cli, build):
    path = with_luts(build, "edited", 123_456)
    with (path / "core.v").open("a") as core:
        core.write("// changed\n")
    assert "123,456" not in cli("compare", path)[1]
