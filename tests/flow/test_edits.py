"""Files of a build that a user has changed by hand."""

import json
from hashlib import sha256

import pytest

from bitquorum.flow.cosim import cosim
from bitquorum.flow.verilog import write_verilog
from bitquorum.record import digest
from bitquorum.report.pages import write_page
from tests.conftest import SMALL_ARGUMENTS


def test_an_edited_figure_is_never_printed_as_measured_and_the_edit_is_kept(cli, build, wine_csv):
    path, measured = build.path / "report.json", build.report.accuracy
    document = json.loads(path.read_text())
    document["accuracy"]["test"] = 0.123456
    path.write_text(json.dumps(document, indent=2))
    assert "12.35" not in cli("compare", build.path)[1]
    status, out, _ = cli("verilog", build.path)
    assert (status, "12.35" in out, "report.json was edited" in out) == (0, False, True)
    assert [json.loads(kept.read_text()) for kept in build.path.glob("report.json.edited-*")] == [document]
    assert cli("train", wine_csv, *SMALL_ARGUMENTS, "--out", build.path, "--overwrite")[0] == 0
    assert build.report.accuracy == measured


@pytest.mark.parametrize("content", [b"", b'{"name": "wi', b"\xff\xfe\x00", b"[]"])
def test_a_damaged_report_shows_no_figures_and_training_mends_it(content, cli, build, wine_csv):
    (build.path / "report.json").write_bytes(content)
    assert build.report.to_dict() == {"name": "wine"}
    assert cli("train", wine_csv, *SMALL_ARGUMENTS, "--out", build.path, "--overwrite")[0] == 0
    assert build.report.accuracy


def test_a_report_that_was_only_laid_out_anew_still_counts(build):
    path, before = build.path / "report.json", build.report
    path.write_bytes(json.dumps(json.loads(path.read_text()), indent=8).replace("\n", "\r\n").encode())
    assert build.report == before


def test_the_page_names_the_core_that_it_speaks_of_and_goes_once_that_is_edited(cli, build, wine_csv):
    core, page = build.path / "core.v", build.path / "report.html"
    cosim(build, 2, "icarus")
    write_page(build)
    assert "no mismatch" in page.read_text()
    assert sha256(core.read_bytes()).hexdigest() in page.read_text()
    assert (cli("predict", build.path, wine_csv)[0], page.exists()) == (0, True)
    core.write_text(core.read_text() + "// mine\n")
    assert (cli("predict", build.path, wine_csv)[0], page.exists()) == (0, False)


@pytest.mark.parametrize("before", ["precious", None], ids=["to a file", "to nothing"])
def test_a_link_that_is_named_like_a_kept_edit_is_not_written_through(before, build, tmp_path):
    edit, elsewhere = b"// mine\n", tmp_path / "elsewhere"
    if before:
        elsewhere.write_text(before)
    link = build.path / f"core.v.edited-{digest(edit)[:8]}"
    link.symlink_to(elsewhere)
    (build.path / "core.v").write_bytes(edit)
    write_verilog(build)
    assert link.is_symlink()
    assert (elsewhere.read_text() if elsewhere.exists() else None) == before
    assert (build.path / f"{link.name}-2").read_bytes() == edit
