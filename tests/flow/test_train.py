"""When training runs again, and what it then keeps."""

import json
from dataclasses import replace

import pytest

from bitquorum.data.dataset import load_dataset
from bitquorum.flow import train
from bitquorum.flow.train import training_inputs
from bitquorum.fpga.families import DEVICES
from bitquorum.settings import design_file
from tests.conftest import SMALL, SMALL_ARGUMENTS, trained_build

QUICK = SMALL | {"train.steps": 20}


@pytest.mark.parametrize("change", [{}, {"seed": 1}], ids=["up to date", "trained again"])
def test_an_fpga_setting_outlasts_training_unless_the_design_gives_it(change, wine_csv, tmp_path):
    trained_build(wine_csv, tmp_path, QUICK).configure({"fpga.top": "mine", "fpga.baud": 9600, "fpga.seed": 7})
    fpga = trained_build(wine_csv, tmp_path, QUICK | change | {"fpga.seed": 1}).design.fpga
    assert (fpga.top, fpga.baud, fpga.seed) == ("mine", 9600, 1)


def test_a_setting_that_is_given_with_its_default_value_is_not_one_that_is_left_open(wine_csv):
    _, design = design_file.load(str(wine_csv), {})
    dataset = load_dataset(design.data, design.seed)
    left_open, given, for_synthesis = (
        training_inputs(design_file.changed(design, changes), dataset)
        for changes in ({}, {"ensemble.members": design.ensemble.members}, {"fpga.seed": 3})
    )
    assert given != left_open == for_synthesis


def test_a_part_that_the_folder_keeps_is_trained_for_once(wine_csv, tmp_path, monkeypatch):
    parts, fit = [], train.fit
    monkeypatch.setattr(train, "fit", lambda design, *more: parts.append(design.fpga.part) or fit(design, *more))
    design = design_file.load(str(wine_csv), QUICK)[1]
    train.train("wine", design, tmp_path).configure({"fpga.part": "12k"})
    assert parts == ["85k"]
    for again in (design, design, design_file.changed(design, {"fpga.part": "12k"})):
        assert train.train("wine", again, tmp_path).design.fpga.part == "12k"
    assert parts == ["85k", "12k"]


def test_a_design_that_clearly_cannot_fit_is_refused_before_synthesis(cli, wine_csv, tmp_path, monkeypatch):
    assert cli("train", wine_csv, *SMALL_ARGUMENTS)[0] == 0
    monkeypatch.setitem(DEVICES, "85k", replace(DEVICES["85k"], luts=300))
    status, out, err = cli("run", wine_csv, *SMALL_ARGUMENTS, "--json")
    assert status == 1
    assert f"an estimated {json.loads(out)['estimate']['luts']:,} LUTs" in err
    assert "Lower ensemble.members" in err
    assert not (tmp_path / "build" / "wine" / "synth.log").exists()
