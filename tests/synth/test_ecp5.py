import pytest

from bitquorum.errors import ToolError
from bitquorum.synth import ecp5


def test_an_error_after_the_mapping_of_luts_is_quoted(tmp_path):
    (tmp_path / "a.v").write_text("module a(input [3:0] x, output y); assign y = ^x; endmodule")
    with pytest.raises(ToolError, match="ERROR: Assertion failed"):
        ecp5.synthesise(tmp_path, tmp_path / "log", ["a.v"], "a", then="select -assert-count 99 t:LUT4")
