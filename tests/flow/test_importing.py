import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier, MLPRegressor

from bitquorum.flow.build import Build
from tests.train.importing.graphs import from_sklearn, save

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
QUICK = ["--set", "train.steps=800", "--set", "data.scale=1/16", "--json"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Digits in two files, and networks of two shapes that saw only the first."""
    folder, (x, y) = tmp_path_factory.mktemp("import"), load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(x))
    for name, rows in (("train", order[400:]), ("test", order[:400])):
        np.savez(folder / f"{name}.npz", x=x[rows], y=y[rows])
    sources = {}
    for name, hidden in (("a", (24,)), ("b", (32, 16))):
        network = MLPClassifier(hidden, learning_rate_init=0.01, max_iter=40, random_state=0).fit(
            x[order[400:]] / 16, y[order[400:]]
        )
        from_sklearn(folder / f"{name}.onnx", network, [("Softmax", [], {})])
        sources[name] = network.score(x[order[:400]] / 16, y[order[:400]])
    return folder, ["--data", folder / "train.npz", "--set", f"data.test={folder / 'test.npz'}"], sources


def test_one_file_becomes_the_members_asked_for_with_each_stages_accuracy(files, cli):
    folder, data, sources = files
    arguments = [
        "import",
        folder / "b.onnx",
        *data,
        "--set",
        "ensemble.members=2",
        "--set",
        "network.fan_in=[3,32,16]",
        *QUICK,
    ]
    report = json.loads(cli(*arguments)[1])
    stages = {stage["name"]: stage["score"] for stage in report["conversion"]["stages"]}
    assert stages == {
        "source": sources["b"],
        "quantised and pruned": report["accuracy"]["ideal"],
        "bit-exact": report["accuracy"]["test"],
    }
    assert report["accuracy"]["test"] > 0.9
    assert len(report["accuracy"]["members"]) == 2
    assert report["conversion"]["worst_layer"] == 1
    status, out, err = cli(*arguments[:-1])
    assert (status, "up to date" in err, "layer 1 of 3 loses most" in out) == (0, True, True)
    assert cli("cosim", "build/b", "--sim", "icarus", "--samples", 1, "--json")[0] == 0


def test_files_of_different_shapes_become_one_member_each(files, cli):
    folder, data, sources = files
    report = json.loads(cli("import", folder / "a.onnx", folder / "b.onnx", *data, *QUICK)[1])
    assert report["accuracy"]["members"] == pytest.approx([sources["a"], sources["b"]], abs=0.03)


def test_a_regressors_output_is_picked_and_its_dropout_rate_kept(cli, curve_csv, tmp_path):
    rows = pd.read_csv(curve_csv)
    x, y = rows[["a", "b"]].to_numpy(), (rows.y.to_numpy() - 1000) / 50
    network = MLPRegressor(hidden_layer_sizes=(12,), solver="lbfgs", random_state=0).fit(x, np.column_stack([-y, y]))
    units = [("Mul", [50.0], {}), ("Add", [1000.0], {})]
    arguments = [
        "import",
        from_sklearn(tmp_path / "r.onnx", network, units),
        "--data",
        curve_csv,
        "--set",
        "train.steps=1500",
    ]
    assert "Pick one with --output, from 0 to 1" in cli(*arguments)[2]
    report = json.loads(cli(*arguments, "--output", 1, "--json")[1])
    assert report["error"]["rmse"] < 1.2 * report["conversion"]["stages"][0]["score"] < 8
    assert "no better than guessing" in cli(*arguments, "--output", 0, "--set", "train.steps=20")[1]

    from_sklearn(tmp_path / "r.onnx", network, [("Dropout", [0.25], {}), *units])
    assert cli(*arguments, "--output", 1, "--set", "train.steps=20", "--set", "stream.length=64")[0] == 0
    ensemble = Build.open(tmp_path / "build" / "r").trained.ensemble
    assert (ensemble.members[0].dropout.rate, ensemble.passes) == (0.25, 8)


def test_a_value_in_a_design_file_is_given_even_if_it_is_the_default(cli, curve_csv, tmp_path):
    rng = np.random.default_rng(0)
    steps = [("MatMul", [rng.normal(size=(2, 4))], {}), ("Relu", [], {}), ("Dropout", [0.5], {})]
    model = save(tmp_path / "m.onnx", [*steps, ("MatMul", [rng.normal(size=(4, 1))], {})], ("batch", 2))
    assert cli("init", curve_csv, "--set", "train.steps=20", "--set", "stream.length=16")[0] == 0
    text = (tmp_path / "curve.toml").read_text()
    for line, expected in (("# dropout = 0.0", (0.5, 8)), ("dropout = 0", (0, 1))):
        (tmp_path / "curve.toml").write_text(text.replace("# dropout = 0.0", line))
        assert "The build is kept" in cli("import", model, "--data", "curve.toml")[2]  # Its weights are random.
        design = Build.open(tmp_path / "build" / "m").design
        assert (design.network.dropout, design.ensemble.passes) == expected


def test_data_that_does_not_match_the_network_is_refused(files, cli, wine_csv):
    folder, data, _ = files
    assert "takes 64 inputs, and the data has 13" in cli("import", folder / "a.onnx", "--data", wine_csv)[2]
    assert (
        "comes from the imported network" in cli("import", folder / "a.onnx", *data, "--set", "network.hidden=[4]")[2]
    )
    status, _, err = cli("import", "missing.onnx", *data)
    assert (status, "missing.onnx" in err) == (2, True)
