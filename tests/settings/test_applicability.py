"""A setting has its effect or is refused, and a design file that bitquorum wrote always trains."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bitquorum.errors import InputError
from bitquorum.flow.dataset import read_dataset
from bitquorum.flow.store.build import Build
from bitquorum.settings import design_file
from bitquorum.settings.applicability import IMPORT, NEEDS, refuse_ineffective, unmet_by_rows
from bitquorum.train import plan
from bitquorum.train.fit import fit
from tests.conftest import SMALL, SMALL_ARGUMENTS, trained_build

USUAL = {"ensemble.members": 2, "stream.length": 32, "data.bits": 3, "train.steps": 20}
LANES = USUAL | {"network.hidden": [4], "network.fan_in": 2, "network.state_bits": 3, "stream.source": "lfsr"}
DESIGNS = {
    "lanes": LANES | {"train.input_noise": 0.1, "data.target": "kind"},
    "regression": LANES | {"train.input_noise": 0.1, "data.target": "value"},
    "tables": USUAL | {"network.neuron": "table", "network.hidden": [8], "data.target": "kind"},
    "spiking": USUAL | {"network.neuron": "spiking", "network.hidden": [4], "train.steps": 2, "data.target": "kind"},
}
DESIGNS["one tick"] = DESIGNS["tables"] | {"stream.length": 1}
EVERY, CLASSES = set(DESIGNS), set(DESIGNS) - {"regression"}
OF_LANES = {"lanes", "regression"}
# Each setting has an unusual value, and the designs that it must change. All the others must refuse it.
WALK = {
    "network.hidden": ([12], EVERY),
    "network.wiring": ("random", OF_LANES),
    "network.fan_in": (5, EVERY - {"spiking"}),
    "network.lanes": (5, OF_LANES),
    "network.phases": (8, OF_LANES),
    "network.state_bits": (4, OF_LANES),
    "network.dropout": (0.25, OF_LANES),
    "network.reloadable": (True, {"tables", "one tick"}),
    "network.slants": (1, {"one tick"}),
    "network.tree": (True, set()),  # These designs have two members.
    "ensemble.members": (1, EVERY),
    "ensemble.passes": (2, {*OF_LANES, "tables"}),
    "ensemble.combine": ("average", CLASSES),
    "ensemble.bootstrap": (0.5, EVERY),
    "ensemble.replace": (False, set()),
    "ensemble.review_below": (0, CLASSES),
    "ensemble.review_share": (0.5, CLASSES),
    "ensemble.review_range": (1, CLASSES),
    "ensemble.recall": ({"low": 0.2}, CLASSES - {"spiking"}),
    "ensemble.scores": (False, CLASSES),
    "ensemble.coverage": (0.5, {"regression"}),
    "stream.length": (8, EVERY),
    "stream.source": ("sobol", EVERY - {"one tick"}),
    "stream.seeds": (3, OF_LANES),
    "stream.early_stop": (0.2, {"lanes", "tables"}),
    "train.steps": (30, EVERY),
    "train.input_noise": (0.9, EVERY - {"spiking"}),
    "train.margin": (3, {"lanes"}),
    "train.class_weights": ({"low": 9}, CLASSES - {"spiking"}),
    "train.validation": (0.4, EVERY),
    "train.teacher": (False, {"one tick"}),
}
FOR_IMPORT = {
    "data.scale": 2,
    "data.offset": 1,
    "data.output_scale": 2,
    "data.output_offset": 1,
    "data.classes": ["low", "high"],
    "data.threshold": 0.3,
    "data.unseen": True,
    "data.check": False,
}
pytestmark = pytest.mark.usefixtures("quick_teacher")
BUILT = sorted((Path(__file__).parents[1] / "flow").glob("format-*/*/design.toml"))


@pytest.fixture(scope="module")
def rows_csv(tmp_path_factory):
    x, path = np.random.default_rng(0).normal(size=(200, 4)), tmp_path_factory.mktemp("data") / "rows.csv"
    frame = pd.DataFrame(x, columns=["a", "b", "c", "value"])
    frame.assign(kind=np.where(x[:, 0] + x[:, 1] > 0, "high", "low")).to_csv(path, index=False)
    return path


@cache
def dataset_of(path, name):
    return read_dataset(design_file.load(str(path), DESIGNS[name])[1])[1]


@cache
def identity(path, name, key=None, value=None):
    dataset, changes = dataset_of(path, name), {key: value or WALK[key][0]} if key else {}
    return fit(design_file.from_values(DESIGNS[name] | changes), dataset.schema, dataset.train).trained.identity


def resolved(path, changes=None):
    design, dataset = read_dataset(design_file.load(str(path), changes or {})[1])
    return plan.resolve(design, dataset.schema, len(dataset.train))


def test_the_walk_takes_in_every_setting_of_training():
    keys = {key for key, _ in design_file.settings()}
    assert set(NEEDS) <= keys
    assert {key for key in keys if not key.startswith(("seed", "data.", "signal.", "fpga."))} == {
        *WALK,
        "network.neuron",
    }
    assert {key for key, field in design_file.settings() if "For `import`" in field.description} == set(FOR_IMPORT)


@pytest.mark.parametrize("key", WALK)
def test_a_setting_changes_the_result_or_is_refused_by_name(key, rows_csv):
    for name in sorted(WALK[key][1] - ({"one tick"} if key == "ensemble.scores" else set())):  # It sends none anyway.
        assert identity(rows_csv, name, key) != identity(rows_csv, name), name
    for name in sorted(EVERY - WALK[key][1]):
        with pytest.raises(InputError, match=key):
            identity(rows_csv, name, key, key == "train.teacher")  # The others have no teacher anyway.


@pytest.mark.parametrize("command", ["train", "run", "sweep --vary seed=0,1 --jobs 1"])
def test_only_an_import_takes_the_settings_that_describe_a_model(command, cli, rows_csv):
    for key, value in FOR_IMPORT.items():
        status, _, error = cli(*command.split(), rows_csv, "--set", f"{key}={json.dumps(value)}")
        assert (status, f"{key} describes a trained model" in error) == (2, True)


@pytest.mark.parametrize(("key", "task"), [("data.output_scale", "classify"), ("data.threshold", "regress")])
def test_an_import_refuses_the_settings_of_the_other_task(key, task, rows_csv):
    with pytest.raises(InputError, match=f"{key} is for"):
        design_file.load_for_import(str(rows_csv), {key: 2, "data.task": task})


def test_a_built_in_table_has_no_file_to_describe():
    with pytest.raises(InputError, match=r"data\.delimiter is for a data file"):
        resolved("digits", {"data.delimiter": ";"})


def test_kept_codes_cannot_be_shaped_again(rows_csv, tmp_path):
    shaped = DESIGNS["lanes"] | {"data.headroom": 0.3, "data.features": 2}
    kept = {"data.codes_from": str(trained_build(rows_csv, tmp_path, shaped).path)}
    assert resolved(rows_csv, kept).data.headroom == resolved(rows_csv, kept | shaped).data.headroom == 0.3
    for key, value in {"data.headroom": 0, "data.features": 3, "data.scaling": "quantile", "data.pool": 2}.items():
        with pytest.raises(InputError, match=f"{key} shapes the inputs"):
            resolved(rows_csv, kept | {key: value})


@pytest.mark.parametrize("name", DESIGNS)
def test_a_builds_design_trains_but_an_edit_of_no_effect_is_refused(name, rows_csv, tmp_path):
    build = trained_build(rows_csv, tmp_path / "old", DESIGNS[name])
    text, copy = (build.path / "design.toml").read_text(), build.path / "copy.toml"
    assert trained_build(build.path / "design.toml", tmp_path / "new", {}).trained.identity == build.trained.identity
    copy.write_text(text.replace("\nscale = 1.0", "\nscale = 2"))
    with pytest.raises(InputError, match=r"data\.scale"):
        resolved(copy)


def test_a_file_that_was_written_with_a_models_settings_trains_and_keeps_them_for_import(cli, rows_csv):
    assert cli("init", rows_csv, *SMALL_ARGUMENTS, "--set", "data.scale=1/4")[0] == 0
    assert resolved("rows.toml").data.scale == 1
    assert design_file.load_for_import("rows.toml", {}).data.scale == 0.25
    with pytest.raises(InputError, match=r"data\.scale"):
        resolved("rows.toml", {"data.scale": 3})


@pytest.mark.parametrize("path", BUILT, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_the_design_of_a_released_build_is_accepted(path):
    trained, design = Build.open(path.parent).trained, design_file.load(str(path), {})[1]
    refuse_ineffective(design, [IMPORT, *unmet_by_rows(design)])
    assert plan.resolve(design, trained.encoding, 100).network == trained.design.network


def test_what_an_earlier_release_ignored_and_wrote_down_is_passed_over(wine_csv, tmp_path):
    (path,) = (each for each in BUILT if each.parent.name == "several-ticks")
    text = path.read_text().replace("seeds = 16", "seeds = 64").replace("\nscale = 1.0", "\nscale = 0.5")
    (tmp_path / "old.toml").write_text(text.replace("margin = 1.0", "margin = 0.7"))
    design = resolved(tmp_path / "old.toml", {"data.path": str(wine_csv)})
    assert (design.stream.seeds, design.data.scale, design.train.margin) == (16, 1, 1)
    stored = design.replaced(stream=design.stream.replaced(seeds=64))
    assert design_file.changed(stored, {"fpga.seed": 2}).stream.seeds == 16


def test_a_sweep_needs_a_setting_to_have_an_effect_on_one_point(cli, rows_csv):
    settings = {key: SMALL[key] for key in ("network.hidden", "train.input_noise", "stream.length")}
    settings |= {"train.steps": 200, "stream.seeds": 3, "ensemble.members": 1}
    arguments = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    out = cli("sweep", rows_csv, *arguments, "--vary", "network.neuron=lanes,table", "--json", "--jobs", 1)[1]
    assert [Build.open(Path(each["build"])).design.stream.seeds for each in json.loads(out)["points"]] == [3, 16]
    status, _, error = cli("sweep", rows_csv, *arguments, "--vary", "network.neuron=spiking,table", "--jobs", 1)
    assert (status, "stream.seeds is for lane neurons" in error) == (1, True)
