import pytest

from bitquorum.errors import ToolError
from bitquorum.fpga import toolchain, yowasp
from tests.designs import TOOLCHAIN


def test_an_error_after_the_mapping_of_luts_is_quoted(tmp_path):
    (tmp_path / "a.v").write_text("module a(input [3:0] x, output y); assign y = ^x; endmodule")
    with pytest.raises(ToolError, match="ERROR: Assertion failed"):
        TOOLCHAIN.synthesise(tmp_path, tmp_path / "log", ["a.v"], "a", then="select -assert-count 99 t:LUT4")


def test_a_route_that_does_not_end_is_tried_with_each_effort_and_then_stopped(tmp_path, monkeypatch):
    (tmp_path / "a.v").write_text(
        "module a(input clk, input i, output reg o); always @(posedge clk) o <= i ^ o; endmodule"
    )
    TOOLCHAIN.synthesise(tmp_path, tmp_path / "log", ["a.v"], "a")
    monkeypatch.setattr(toolchain, "_LEAST_SECONDS", 0)
    monkeypatch.setattr(toolchain, "_SECONDS_PER_LUT", 0.001)
    calls, run = [], yowasp.run
    monkeypatch.setattr(yowasp, "run", lambda *arguments: calls.append(arguments[1]) or run(*arguments))
    with pytest.raises(ToolError, match="had not ended"):
        TOOLCHAIN.implement(tmp_path, tmp_path / "log", 100, 1)
    assert ["--tmg-ripup" in each for each in calls[1:]] == [False, True, False]
