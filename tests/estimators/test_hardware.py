import numpy as np
import pandas as pd
import pytest
from amaranth.back import verilog

import bitquorum
from bitquorum.errors import InputError
from bitquorum.model.ensemble import Model
from tests.designs import TOOLCHAIN


@pytest.fixture
def rows(wine_csv):
    return pd.read_csv(wine_csv).drop(columns="grape")


def test_the_component_has_a_field_for_each_column_and_goes_through_a_users_own_flow(build, rows, tmp_path):
    ensemble = bitquorum.load(build.path)
    core = ensemble.component()
    assert [name for name, _ in core.rows.payload.shape()] == list(ensemble.codes(rows))
    assert "od280_od315_of_diluted_wines" in ensemble.codes(rows)
    (tmp_path / "mine.v").write_text(verilog.convert(core, name="mine"))
    TOOLCHAIN.synthesise(tmp_path, tmp_path / "log", ["mine.v"], "mine")
    assert TOOLCHAIN.pack(tmp_path, tmp_path / "log").luts == pytest.approx(build.report.estimate.luts, rel=0.2)


@pytest.mark.parametrize("settings", [{}, {"network.neuron": "table"}], ids=["lanes", "tables"])
def test_a_members_streams_add_up_to_its_scores(settings, wine_csv, rows):
    ensemble = bitquorum.EnsembleClassifier(hidden=[12], members=2, length=20, settings=settings | {"train.steps": 50})
    ensemble.fit(rows, pd.read_csv(wine_csv)["grape"])
    bits = ensemble.streams(rows.iloc[7], member=1)
    answers = Model(ensemble.trained_.ensemble).answer(ensemble.codes(rows[7:8]).to_numpy(np.uint16))
    assert bits.counts.sum(axis=1).tolist() == answers.score[0, 0, 1].tolist()
    assert (bits.inputs.shape[1], bits.layers[0].shape) == (20, (12, 20))
    assert len(ensemble.plot_streams(rows.iloc[[7]]).axes) == len(bits.layers) + 2
    with pytest.raises(InputError, match="from 0 to 1"):
        ensemble.streams(rows.iloc[7], member=2)
