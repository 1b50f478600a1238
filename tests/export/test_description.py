import json

import numpy as np
import pandas as pd
import pytest

from bitquorum.data.encoding import encode
from bitquorum.flow.verilog import write_verilog
from bitquorum.studies.bands import bands
from tests.conftest import SMALL, trained_build

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"skewed": RNG.lognormal(0, 1, 300), "even": RNG.random(300), "y": RNG.random(300)})


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A regression with one input by quantile and one that is linear."""
    folder = tmp_path_factory.mktemp("mixed")
    TABLE.to_csv(folder / "table.csv", index=False)
    build = trained_build(folder / "table.csv", folder / "build", SMALL | {"data.encode": "host"})
    write_verilog(build)
    return build


def test_core_json_gives_the_hosts_codes_and_flags(mixed):
    core = json.loads((mixed.path / "core.json").read_text())
    assert [{"low", "high"} <= each.keys() for each in core["inputs"]] == [False, True]
    steps = np.array([each["edges"] + each["unclipped"] for each in core["inputs"]]).T
    values = np.concatenate([steps, np.nextafter(steps, -np.inf), np.nextafter(steps, np.inf)])
    rows = encode(values, mixed.trained.encoding)
    for index, row in enumerate(values):
        pairs = list(zip(core["inputs"], row, strict=True))
        assert [sum(edge <= x for edge in each["edges"]) for each, x in pairs] == rows.words[index].tolist()
        assert (
            any(not each["unclipped"][0] <= x <= each["unclipped"][1] for each, x in pairs) == rows.out_of_range[index]
        )
        extents = [(each["familiar"], x) for each, x in pairs]
        distance = sum(max(each["least"] - x, x - each["greatest"], 0) / each["unit"] for each, x in extents)
        assert (distance > core["familiar"]["max_distance"]) == rows.unfamiliar[index]
    assert 0 < rows.unfamiliar.mean() < 1


def test_the_datasheet_names_each_inputs_scaling(mixed):
    lines = [line.replace(" ", "") for line in (mixed.path / "datasheet.md").read_text().splitlines()]
    assert any("|skewed|quantile|" in line for line in lines)
    assert any("|even|linear|" in line for line in lines)


def test_study_bands_finds_the_training_range_of_an_input_by_quantile(mixed):
    study = bands(mixed.trained, mixed.held_out.words, mixed.held_out.targets, "skewed")
    extent = mixed.trained.encoding.familiar.extents[0]
    assert study.trained_range == pytest.approx((extent.least, extent.greatest))
    assert [each.region for each in study.widths] == ["interpolation", "extrapolation"]
