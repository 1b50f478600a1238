"""Table neurons for a regression."""

import numpy as np
import pandas as pd
import pytest

from bitquorum.circuit.clocks import Clocks
from bitquorum.data.encoding import encode
from bitquorum.errors import InputError
from bitquorum.flow.cosim import cosim
from bitquorum.flow.verilog import write_verilog
from bitquorum.model.ensemble import Model
from tests.conftest import trained_build

TABLES = {"network.neuron": "table", "network.hidden": [48], "ensemble.members": 3, "train.steps": 500}


pytestmark = pytest.mark.usefixtures("quick_teacher")


def trained(frame, folder, settings):
    frame.to_csv(folder / "rows.csv", index=False)
    return trained_build(folder / "rows.csv", folder / "build", TABLES | settings)


def shown(build, values):
    rows = encode(values, build.trained.encoding)
    return pd.DataFrame(build.trained.task.columns(Model(build.trained.ensemble).answer(rows.words)))


def test_two_targets_are_answered_in_every_clock_by_members_that_agree(curve_csv, tmp_path):
    frame = pd.read_csv(curve_csv).eval("z = 3 * b - 0.1 * a")
    build = trained(frame, tmp_path, {"data.target": ["y", "z"], "network.hidden": [96], "network.slants": 2})
    y, z = build.report.error.targets.values()
    assert (y.rmse < 7, z.rmse < 0.15) == (True, True)  # The noise in y is 5.
    assert max(y.members) < 8
    assert 0.68 < y.coverage < 0.92
    assert Clocks.of(build.trained.ensemble).interval(1) == 1
    write_verilog(build)
    assert cosim(build, 12, "icarus").mismatches == 0


def test_the_band_widens_in_a_hole_in_the_data(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 3, 800) * rng.choice([-1, 1], 800)
    build = trained(
        pd.DataFrame({"x": x, "y": np.sin(x) + rng.normal(0, 0.05, 800)}), tmp_path, {"data.scaling": "linear"}
    )
    widths = shown(build, np.linspace(-3, 3, 61)[:, None]).eval("high - low").to_numpy()
    assert np.median(widths[25:36]) > 2 * np.median([*widths[:20], *widths[-20:]])


def test_predictions_of_a_target_that_is_mostly_zero_add_up_to_its_total(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, 3000)
    y = (rng.random(3000) < 0.1 + 0.4 * x) * rng.lognormal(3 * x, 1)
    build = trained(pd.DataFrame({"x": x, "y": y}), tmp_path, {"ensemble.members": 1, "network.hidden": [16]})
    assert build.trained.task.shift > 0
    assert shown(build, x[:, None]).prediction.sum() == pytest.approx(y.sum(), rel=0.25)


def test_a_few_rows_that_are_not_zero_throw_no_prediction_far_off(tmp_path):
    x = np.random.default_rng(0).normal(size=(160, 3))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=np.isin(np.arange(160), [5, 9, 40]) * 1.5)
    build = trained(frame, tmp_path, {"train.steps": 40, "data.task": "regress"})
    assert build.trained.task.shift > 0
    assert shown(build, x).prediction.max() < 3


@pytest.mark.parametrize(
    "setting", [{"stream.length": 4}, {"network.hidden": [8, 8]}, {"network.reloadable": True}, {"ensemble.passes": 2}]
)
def test_what_a_regressions_tables_cannot_have_is_refused_by_name(setting, curve_csv, tmp_path):
    with pytest.raises(InputError, match=f"table neurons need .*{next(iter(setting))}"):
        trained_build(curve_csv, tmp_path, TABLES | setting)
