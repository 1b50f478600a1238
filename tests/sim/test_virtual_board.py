import shutil

import numpy as np

from bitquorum.flow.places import Place
from bitquorum.flow.store.build import Build
from bitquorum.model.ensemble import Model
from tests.flow.test_released_formats import STORED


def test_spiking_neurons_answer_under_icarus_although_their_registers_have_no_reset(tmp_path):
    build = Build.open(shutil.copytree(STORED / "format-2" / "learned", tmp_path / "learned"))
    ensemble = build.trained.ensemble
    codes = np.ones((1, ensemble.inputs), np.uint16)
    with Place("virtual-board", "icarus").opened(build) as exchange:
        assert exchange(ensemble.pack_rows(codes)) == ensemble.pack_answers(Model(ensemble).answer(codes))
