"""`cosim` reads core.v from disk, and fails when it is wrong."""

import re

import pytest

from bitquorum.errors import CheckError, ToolError
from bitquorum.flow.cosim import cosim


def edit(build, module, pattern, replace):
    """Change the first match in one module of core.v."""
    text = (build.path / "core.v").read_text()
    start = text.index(f"module \\bitquorum_core.core.{module} ") if module else text.index("module bitquorum_core(")
    end = text.index("endmodule", start)
    body, count = re.subn(pattern, replace, text[start:end], count=1)
    assert count == 1
    assert body != text[start:end]
    (build.path / "core.v").write_text(text[:start] + body + text[end:])


def test_the_core_matches_under_verilator_and_gives_waves(build):
    result = cosim(build, 45, "verilator", waves=True)
    assert (result.samples, result.mismatches, result.simulator) == (45, 0, "verilator")
    assert "m_axis_tdata" in (build.path / "waves.vcd").read_text()


def test_one_changed_weight_is_caught(build):
    # Moving one window's edge by a phase takes that phase from one weight and gives it to the next.
    edit(build, "member1.layer1", r"\d+'h(\w+) >> phase", lambda edge: f"16'h{2 * int(edge[1], 16) + 1:x} >> phase")
    with pytest.raises(CheckError, match=r"(?s)held-out row \d+ .*score of member 1, class \d.*--waves") as caught:
        cosim(build, simulator="icarus")
    assert "member 0" not in str(caught.value)
    assert build.report.cosim.mismatches > 0


def test_a_waveform_covers_only_the_first_mismatch(build):
    edit(build, "answerer.verdict_queue", r"assign valid = .*;", "assign valid = 1'h0;")
    with pytest.raises(CheckError):
        cosim(build, simulator="icarus", waves=True)
    last_time = int(re.findall(r"^#(\d+)", (build.path / "waves.vcd").read_text(), re.M)[-1])
    assert 1 < last_time / 10_000 / build.report.latency.max_clocks < 4


def test_one_changed_lfsr_tap_is_caught(build):
    edit(build, "member0.input_source", r"\^ \{ state\[2\], state\[0\] \}", "^ { state[3], state[0] }")
    with pytest.raises(CheckError, match="score of member 0"):
        cosim(build, simulator="icarus")


@pytest.mark.parametrize(
    "replacement",
    [r"\1winner_key - (\2 | 1'h1) - 1'h1;", r"\1(winner_key | 7'h7f) - \2;"],
    ids=["higher class", "no sum"],
)
def test_a_changed_tie_rule_is_caught(build, replacement):
    edit(build, "answerer.voter", r"(= )winner_key - (\{.*\});", replacement)
    with pytest.raises(CheckError, match=r"row \d+ \(back to back\): class: expected"):
        cosim(build, simulator="icarus")


@pytest.mark.parametrize(
    ("module", "pattern", "replacement", "message"),
    [
        ("", r"\.answers__valid\(\w+\)", ".answers__valid()", "X or Z"),
        ("answerer.verdict_queue", r"assign valid = .*;", "assign valid = 1'h0;", "no answer came"),
        ("answerer.verdict_queue", r"\(pop\)|(?<== )pop(?=;)", "(1'h1)", r"\(stalls\)"),
        ("", r"\.rst\(rst\)", ".rst(1'h0)", "reset"),
    ],
    ids=["floating output", "silence", "ignored stall", "missing reset"],
)
def test_a_broken_handshake_or_reset_is_caught(build, module, pattern, replacement, message):
    edit(build, module, pattern, replacement)
    with pytest.raises(CheckError, match=message):
        cosim(build, simulator="icarus")


def test_verilog_that_does_not_compile_is_an_error_and_no_result(build):
    cosim(build, simulator="icarus")
    edit(build, "", "input clk;", "input clk")
    with pytest.raises(ToolError, match=r"core\.v"):
        cosim(build, simulator="icarus")
    assert "cosim" not in build.report.to_dict()
    assert "mismatches" not in (build.path / "report.json").read_text()
