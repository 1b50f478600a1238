import json

import pandas as pd
import pytest

import bitquorum
from bitquorum.errors import InputError
from bitquorum.flow.verilog import write_verilog
from tests.conftest import SMALL, trained_build


@pytest.fixture
def wine(wine_csv):
    return pd.read_csv(wine_csv)


def retrained(frame, build, tmp_path, settings=SMALL):
    frame.to_csv(tmp_path / "new.csv", index=False)
    new = trained_build(tmp_path / "new.csv", tmp_path / "new", settings | {"data.codes_from": str(build.path)})
    write_verilog(new)
    return new


@pytest.mark.parametrize("settings", [SMALL, {"train.steps": 300}], ids=["the same settings", "open settings"])
def test_new_rows_in_another_order_give_new_weights_for_the_same_firmware(settings, build, wine, tmp_path):
    drifted = wine.assign(alcohol=wine.alcohol * 1.05, magnesium=100, extra=range(178)).iloc[::-1, ::-1]
    new = retrained(drifted, build, tmp_path, settings)
    assert (new.path / "core.h").read_text() == (build.path / "core.h").read_text()
    before, after = (json.loads((each.path / "core.json").read_text()) for each in (build, new))
    assert [before[key] == after[key] for key in ("id", "inputs", "labels", "weights")] == [True, True, True, False]
    assert new.report.accuracy.test > 0.8
    assert "works unchanged" in new.report.training.notes[-1]


def test_without_it_new_rows_change_the_id(build, wine, tmp_path):
    wine[5:].to_csv(tmp_path / "new.csv", index=False)
    assert trained_build(tmp_path / "new.csv", tmp_path / "new", SMALL).trained.interface != build.trained.interface


def test_a_class_that_the_new_rows_lack_keeps_its_number(build, wine, tmp_path):
    new = retrained(wine[wine.grape != "barbera"], build, tmp_path)
    assert new.trained.interface == build.trained.interface
    assert new.report.accuracy.test > 0.8
    assert any('no row of "barbera"' in note for note in new.report.data.notes)


def test_another_layout_or_other_units_change_the_id_and_the_summary_says_so(build, wine, curve_csv, tmp_path):
    new = retrained(wine, build, tmp_path, SMALL | {"ensemble.members": 3})
    assert new.trained.interface != build.trained.interface
    assert "its layout has changed" in new.report.training.notes[-1]
    curve = trained_build(curve_csv, tmp_path / "curve", SMALL)
    new = retrained(pd.read_csv(curve_csv).eval("y = 2 * y"), curve, tmp_path / "curve")
    assert (new.trained.encoding, new.trained.interface == curve.trained.interface) == (curve.trained.encoding, False)
    assert "units and band" in new.report.training.notes[-1]


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda wine: wine.replace({"barolo": "chianti"}), {}, 'lacks: "chianti"'),
        (lambda wine: wine.drop(columns="hue"), {}, 'no column "hue"'),
        (lambda wine: wine.drop(columns="grape"), {}, 'target column "grape"'),
        (lambda wine: wine, {"data.bits": 6}, "data.bits is 4"),
        (lambda wine: wine, {"data.target": "hue"}, 'The target is "grape"'),
    ],
)
def test_rows_or_settings_that_do_not_suit_the_earlier_build_are_refused(
    change, settings, message, build, wine, tmp_path
):
    with pytest.raises(InputError, match=message):
        retrained(change(wine), build, tmp_path, settings)


def test_an_estimator_keeps_the_codes_too(build, wine):
    rows, labels = wine.drop(columns="grape")[20:], wine.grape[20:].to_numpy()
    ensemble = bitquorum.EnsembleClassifier(settings=SMALL | {"data.codes_from": str(build.path)}).fit(rows, labels)
    assert ensemble.trained_.interface == build.trained.interface
    assert ensemble.score(rows, labels) > 0.8
