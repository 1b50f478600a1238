import json
from dataclasses import replace

from bitquorum.fpga.families import DEVICES


def test_a_smaller_part_is_routed_for_and_its_own_size_is_the_limit(cli, build, monkeypatch):
    status, out, _ = cli("synth", build.path, "--set", "fpga.part=12k", "--json")
    report = json.loads(out)
    assert (status, report["tools"]["part"]) == (0, "LFE5U-12F, grade 6")
    luts = report["resources"]["luts"]
    assert f"{report['resources']['cells'] / 12_144:.1%} of the chip" in cli("report", build.path)[1]
    assert "Area" not in cli("verilog", build.path, "--set", "fpga.part=25k")[1]
    monkeypatch.setitem(DEVICES, "25k", replace(DEVICES["25k"], luts=luts - 1))
    status, _, error = cli("synth", build.path)
    assert (status, "does not fit" in error, "fpga.part" in error) == (1, True, True)
    assert cli("synth", build.path, "--set", "fpga.part=9k")[0] == 2
