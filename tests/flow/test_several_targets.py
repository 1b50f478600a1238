import io
import json

import numpy as np
import pandas as pd
import pytest

import bitquorum
from bitquorum.flow.store.build import Build
from bitquorum.model.ensemble import Model
from bitquorum.report.pages import write_page
from tests.export.firmware import Firmware

SETTINGS = {"network.hidden": [12], "ensemble.members": 3, "stream.length": 512, "stream.source": "sobol"}
SETTINGS |= {"train.steps": 1500, "train.input_noise": 0, "train.validation": 0.35}
ARGUMENTS = [part for key, value in SETTINGS.items() for part in ("--set", f"{key}={value}")]


@pytest.fixture
def rows(cli):
    a, b, *noises = np.random.default_rng(0).uniform(-1, 1, (5, 1200))
    targets = {"u": 1000 + 50 * (a * a + 0.2 * noises[0]), "v": 1e-3 * (a - b + 0.1 * noises[1])}
    frame = pd.DataFrame({"u": targets["u"], "a": a, "b": b, "v": targets["v"], "w": np.exp(4 * a + 2 * b + noises[2])})
    frame.to_csv("rows.csv", index=False)
    return frame


def test_each_target_has_its_own_units_and_band_in_every_output(cli, rows, tmp_path):
    status, out, _ = cli("train", "rows.csv", *ARGUMENTS, "--target", "w", "--target", "u", "--target", "v")
    build = Build.open(tmp_path / "build" / "rows")
    assert (status, out.count("\nTarget "), build.report.data.used) == (0, 3, ("a", "b"))
    assert [own.log for own in build.trained.task.each] == [True, False, False]
    rows[["b", "a"]].to_csv("new.csv", index=False)
    shown = pd.read_csv(io.StringIO(cli("predict", build.path, "new.csv")[1]))
    for name, most in (("u", 0.5), ("v", 0.15), ("w", 0.7)):
        assert np.std(shown[f"{name}.prediction"] - rows[name]) < most * rows[name].std()
        assert 0.7 < rows[name].between(shown[f"{name}.low"], shown[f"{name}.high"]).mean() < 0.9
        assert 0.7 < build.report.error.targets[name].coverage < 0.9

    assert cli("cosim", build.path, "--sim", "icarus", "--samples", 1)[0] == 0
    core, answers = (
        json.loads((build.path / "core.json").read_text()),
        Model(build.trained.ensemble).answer(build.held_out.words[:5]),
    )
    expected, field = build.trained.task.columns(answers), core["outputs"]["median_t1"]
    score = (
        int.from_bytes(build.trained.ensemble.pack_answers(answers)[0], "little") >> field["lsb"]
        & 2 ** field["bits"] - 1
    )
    assert field["offset"] + field["scale"] * score == pytest.approx(expected["u.prediction"][0])
    firmware = Firmware(build.trained, tmp_path)
    for number, name in enumerate("wuv"):
        wanted = np.transpose([expected[f"{name}.{column}"] for column in ("prediction", "low", "high")])
        assert firmware.bands(answers, False, number) == pytest.approx(wanted, rel=1e-5)
    write_page(build)
    assert "interval for v" in cli("study", "bands", build.path, "--target", "v")[1]
    assert cli("study", "faults", build.path, "--rate", 0.01)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--target", "u"], "named twice"), (["--target", "v", "--set", "data.task=classify"], "has one target")],
)
def test_targets_that_cannot_go_together_are_refused(arguments, message, cli, rows):
    status, _, err = cli("train", "rows.csv", "--target", "u", *arguments)
    assert (status, message in err) == (2, True)


def test_the_estimator_takes_several_targets_and_saves_them(rows, tmp_path):
    x, y = rows[["a", "b"]], rows[["v", "u"]]
    ensemble = bitquorum.EnsembleRegressor(settings=SETTINGS).fit(x[:900], y[:900])
    assert (ensemble.predict(x).shape, ensemble.predict_interval(x).shape) == ((1200, 2), (1200, 2, 2))
    assert ensemble.score(x[900:], y[900:]) > 0.85
    loaded = bitquorum.load(ensemble.save(tmp_path / "saved", x[900:], y[900:]))
    assert list(loaded.report_.error.targets) == ["v", "u"]
    assert np.array_equal(loaded.predict(x), ensemble.predict(x))


def test_by_default_each_target_reads_only_some_of_the_shared_neurons(rows):
    quick = {"train.steps": 100, "ensemble.members": 1, "stream.length": 16}
    # These rows are too few for trials, so the first network is taken.
    ensemble = bitquorum.EnsembleRegressor(settings=quick).fit(rows[["a", "b"]][:28], rows[["v", "u"]][:28])
    shared, outputs = ensemble.trained_.ensemble.members[0].layers
    read = [{tap.stream for tap in neuron.taps()} for neuron in outputs.neurons]
    assert all(0 < len(own) < len(shared.neurons) / 2 for own in read)
    assert read[0] != read[1]
