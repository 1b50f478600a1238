"""Bitstreams, the netlist and the virtual board. No physical board takes part."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import Row, built
from bitquorum.boards.platforms import KNOWN, find_board
from bitquorum.errors import CheckError
from bitquorum.flow import predict
from bitquorum.flow.board import synth_board
from bitquorum.flow.cosim import cosim
from bitquorum.flow.places import Place
from bitquorum.fpga import yowasp


def _reads_back(bitstream: Path) -> bool:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in.bit").write_bytes(bitstream.read_bytes())
        yowasp.run("ecpunpack", ["in.bit", "out"], folder, folder / "log")
        return "PLL" in (folder / "out").read_text()


def measure() -> Iterator[Row]:
    for design, board, clock in [
        *(("digits", board, 100) for board in KNOWN if find_board(board).part == "85k"),
        ("reference", "ulx3s-85f", 150),
    ]:
        build = built(f"board-{design}", design, {"fpga.clock_mhz": clock})
        with suppress(CheckError):
            synth_board(build, board, {})
        result = build.report.boards[board]
        good = bool(result.bitstream) and _reads_back(build.path / result.bitstream)
        measured = f"{result.resources.luts:,} LUTs, {result.timing.fmax_mhz:.1f} MHz"
        yield Row(
            f"`{design}` on `{board}`", measured, f"{result.timing.target_mhz:g} MHz, and `ecpunpack` reads it", good
        )
    build = built("board-digits", "digits")
    checked, codes = cosim(build, netlist=True), build.held_out.words[:100]
    yield Row(
        f"`digits` netlist: mismatches in {checked.samples} rows", str(checked.mismatches), "0", not checked.mismatches
    )
    equal = sum(
        len(batch) for batch in predict.checked(build, codes, predict.answered(build, codes, Place("virtual-board")))
    )
    yield Row("`digits` on the virtual board: answers equal to the model's", str(equal), "100", equal == 100)
