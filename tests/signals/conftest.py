import numpy as np
import pytest
from scipy.io import wavfile

from bitquorum.flow.verilog import write_verilog
from tests.conftest import trained_build
from tests.signals.recordings import QUICK, tones


@pytest.fixture(scope="session")
def tones_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "tones"
    for number, (samples, label) in enumerate(zip(*tones(30, 80), strict=True)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        wavfile.write(folder / label / f"{number:02}.wav", 100, samples.astype(np.int16))
    return folder


@pytest.fixture(scope="session")
def tones_build(tones_folder, tmp_path_factory):
    changes = QUICK | {"signal.window": 32, "signal.stride": 16}
    build = trained_build(tones_folder, tmp_path_factory.mktemp("build") / "tones", changes)
    write_verilog(build)
    return build
