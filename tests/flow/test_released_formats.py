"""Builds that released versions wrote, with the files beside them.

Commit b73019a made those in `format-1`, and commit 5fda96f those in `format-2`.
"""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import bitquorum
from bitquorum.circuit.weights import weights_file
from bitquorum.flow.cosim import cosim
from bitquorum.flow.store.build import Build
from bitquorum.model.ensemble import Model
from bitquorum.record import Record

STORED = Path(__file__).parent
FINGERPRINTS = {
    "format-1/routed": "5263e794d1c345de",
    "format-1/regression": "c9ee2bc70bb1a2e1",
    "format-1/dropout": "fbb0829502194b5c",
    "format-2/one-tick": "480b260ee5af01a6",
    "format-2/several-ticks": "0285801a4b351cb4",
    "format-2/reloadable": "07c80a92c2d143eb",
    "format-2/learned": "1a1022f176d650bf",
    "format-2/novelty": "201513540e65a706",
    "format-2/imported": "08b754b2fcf3beb5",
    "format-2/several-targets": "acd3b36016514ee1",
}


def copied(name, tmp_path):
    return Build.open(shutil.copytree(STORED / name, tmp_path / name))


def within(stored, now):
    """Whether every value of the stored report is still there. Later formats may add keys, and drop empty ones."""
    if isinstance(stored, dict):
        return all(within(value, now.get(key)) for key, value in stored.items())
    return stored == now


@pytest.mark.parametrize("name", [*FINGERPRINTS, "format-1/digits"])
def test_a_build_opens_with_its_whole_report_and_rows_and_is_not_changed_by_that(name, tmp_path):
    build = copied(name, tmp_path)
    assert within(json.loads((STORED / name / "report.json").read_bytes()), build.report.to_dict())
    answers = Model(build.trained.ensemble).answer(build.held_out.words)
    measured = build.report.quality.value if build.report.quality else 1 - build.report.novelty.flagged
    assert build.trained.task.measure(answers, build.held_out.targets) == pytest.approx(measured)
    assert bitquorum.load(build.path).report_ == build.report
    assert all(path.read_bytes() == (build.path / path.name).read_bytes() for path in (STORED / name).iterdir())


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_a_build_keeps_its_fingerprint_also_once_it_is_saved_in_the_current_format(name, tmp_path):
    build = copied(name, tmp_path)
    assert build.trained.fingerprint == FINGERPRINTS[name]
    cosim_before = build.report.cosim
    assert (cosim_before is not None) == name.startswith("format-1")
    build.configure({"fpga.seed": 2})
    again = Build.open(build.path)
    assert json.loads((build.path / "ensemble.json").read_bytes())["format"] > 1
    assert again.trained.fingerprint == FINGERPRINTS[name]
    assert (again.report.quality or again.report.novelty) == (build.report.quality or build.report.novelty) is not None
    assert again.report.cosim == cosim_before
    assert len(again.held_out.words) == again.report.data.held_out_rows


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_predict_prints_what_it_printed_then_with_six_digits_of_each_spread(name, cli):
    status, out, _ = cli("predict", STORED / name, STORED / f"{name}.rows.csv")
    then = pd.read_csv(STORED / f"{name}.predicted.csv", dtype=str)
    for column in then.columns.intersection(["agreement", "spread"]):
        then[column] = [float(f"{float(cell):.6g}") for cell in then[column]]
    now = pd.read_csv(io.StringIO(out), dtype=str)
    # A target on a log scale goes through `exp`, whose last bit differs from one processor to another.
    on_log_scale = list(now.filter(regex=r"^rate\."))
    pd.testing.assert_frame_equal(now[on_log_scale].astype(float), then[on_log_scale].astype(float), rtol=1e-14, atol=0)
    assert (status, now.drop(columns=on_log_scale).to_csv()) == (0, then.drop(columns=on_log_scale).to_csv())


def test_the_model_gives_the_stored_answer_words():
    build = Build.open(STORED / "format-1/digits")
    ensemble, lines = build.trained.ensemble, (build.path / "answers.hex").read_text().split()
    words = ensemble.pack_answers(Model(ensemble).answer(build.held_out.words[:12]))
    assert [word[::-1].hex() for word in words] == [line.partition("_")[2] for line in lines[:12]]


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_the_stored_core_passes_cosim_and_the_bitstream_stays(name, tmp_path):
    build = copied(name, tmp_path)
    result = cosim(build, 5, "icarus")
    assert (result.samples, result.mismatches) == (5, 0)
    for path in (STORED / name / "core.v", *(STORED / name).glob("*.bit")):
        assert (build.path / path.name).read_bytes() == path.read_bytes()


@pytest.mark.parametrize("name", [name for name in FINGERPRINTS if name.startswith("format-2")])
def test_a_build_keeps_the_interface_that_its_firmware_was_built_for(name):
    assert Build.open(STORED / name).trained.interface in (STORED / name / "core.h").read_text()


def test_the_stored_weights_are_those_that_the_build_would_write():
    build = Build.open(STORED / "format-2/reloadable")
    assert weights_file(build.trained.ensemble) == (build.path / "weights.bin").read_bytes()


def test_the_losses_by_layer_that_an_import_of_format_1_measured_become_a_note(tmp_path):
    build = copied("format-1/dropout", tmp_path)
    conversion = {"stages": [], "layer_losses": [0.25, 0.5], "worst_layer": 2}
    report = build.report.to_dict() | {"conversion": conversion}
    build.folder.write({"report.json": json.dumps(report, indent=2, ensure_ascii=False)})
    assert build.report.training.notes[-1].endswith("lost 0.25, 0.5. The worst is layer 2")


def test_a_later_field_with_a_default_changes_no_hash():
    class Released(Record):
        size: int

    class Later(Released):
        option: int = 0

    assert Later(size=3).digest() == Released(size=3).digest() != Later(size=3, option=1).digest()
