import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_friedman1
from sklearn.neural_network import MLPClassifier, MLPRegressor

from bitquorum.flow.store.build import Build
from tests.importers.graphs import from_sklearn, save

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
QUICK = [
    "--set",
    "train.steps=800",
    "--set",
    "train.input_noise=0.1",
    "--set",
    "stream.length=256",
    "--set",
    "data.scale=1/16",
    "--json",
]
PLAIN = ["--set", "network.hidden=[12]", "--set", "train.input_noise=0", "--set", "stream.length=1024"]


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
    assert report["conversion"]["agreement"] > 0.9
    status, out, err = cli(*arguments[:-1])
    assert (status, "up to date" in err, "an imitation" in out and "output 9 is 9" in out) == (0, True, True)
    assert cli("cosim", "build/b", "--sim", "icarus", "--samples", 1, "--json")[0] == 0


def test_files_of_different_shapes_become_one_member_each(files, cli):
    folder, data, sources = files
    report = json.loads(
        cli("import", folder / "a.onnx", folder / "b.onnx", *data, "--set", "network.hidden=[48]", *QUICK)[1]
    )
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
        *PLAIN,
    ]
    assert "Pick one with --output, from 0 to 1" in cli(*arguments)[2]
    report = json.loads(cli(*arguments, "--output", 1, "--json")[1])
    assert report["error"]["rmse"] < 1.2 * report["conversion"]["stages"][0]["score"] < 8
    assert "data.output_scale=-0.9" in cli(*arguments, "--output", 0)[2].replace("=-1.0", "=-0.9")

    from_sklearn(tmp_path / "r.onnx", network, [("Dropout", [0.25], {}), *units])
    assert cli(*arguments, "--output", 1, "--set", "train.steps=20", "--set", "stream.length=64")[0] == 0
    ensemble = Build.open(tmp_path / "build" / "r").trained.ensemble
    assert (ensemble.members[0].dropout.rate, ensemble.passes) == (0.25, 8)


def test_a_value_in_a_design_file_is_given_even_if_it_is_the_default(cli, curve_csv, tmp_path):
    rng = np.random.default_rng(0)
    steps = [("MatMul", [rng.normal(size=(2, 4))], {}), ("Relu", [], {}), ("Dropout", [0.5], {})]
    model = save(tmp_path / "m.onnx", [*steps, ("MatMul", [rng.normal(size=(4, 1))], {})], ("batch", 2))
    assert (
        cli(
            "init",
            curve_csv,
            "--set",
            "train.steps=20",
            "--set",
            "stream.length=16",
            "--set",
            "data.check=false",
            *PLAIN[:4],
        )[0]
        == 0
    )
    text = (tmp_path / "curve.toml").read_text()
    for line, expected in (("# dropout = 0.0", (0.5, 8)), ("dropout = 0", (0, 1))):
        (tmp_path / "curve.toml").write_text(text.replace("# dropout = 0.0", line))
        assert "The build is kept" in cli("import", model, "--data", "curve.toml")[2]  # Its weights are random.
        design = Build.open(tmp_path / "build" / "m").design
        assert (design.network.dropout, design.ensemble.passes) == expected


def test_data_that_does_not_match_the_network_is_refused(files, cli, wine_csv):
    folder, data, _ = files
    assert "takes 64 inputs, and the data has 13" in cli("import", folder / "a.onnx", "--data", wine_csv)[2]
    status, _, err = cli("import", "missing.onnx", *data)
    assert (status, "missing.onnx" in err) == (2, True)


def test_a_model_needs_no_labels_and_may_teach_table_neurons(files, cli):
    folder, _, sources = files
    for name in ("train", "test"):
        np.savez(f"{name}.npz", x=np.load(folder / f"{name}.npz")["x"])
    tables = ["--set", "network.neuron=table", "--set", "network.hidden=[160]", "--set", "ensemble.members=1"]
    status, out, _ = cli(
        "import",
        folder / "a.onnx",
        "--data",
        "train.npz",
        "--set",
        "data.test=test.npz",
        *tables,
        *QUICK[:4],
        *QUICK[-3:-1],
        "--set",
        "stream.length=1",
    )
    build = Build.open(Path("build/a"))
    assert (status, "With no labels" in out, build.design.data.target) == (0, True, False)
    assert build.report.conversion.agreement == build.report.accuracy.test > 0.88
    answers = pd.read_csv(io.StringIO(cli("predict", "build/a", folder / "test.npz")[1])).prediction
    assert (answers == np.load(folder / "test.npz")["y"]).mean() > sources["a"] - 0.06


def test_a_band_is_given_only_where_rows_that_the_model_never_saw_can_set_it(cli, tmp_path):
    frames = [
        pd.DataFrame(x).add_prefix("x").assign(y=y)
        for x, y in (make_friedman1(n, 5, noise=1, random_state=n) for n in (150, 1000))
    ]
    for name, frame in zip(("seen", "fresh"), frames, strict=True):
        frame.to_csv(f"{name}.csv", index=False)
    network = MLPRegressor(hidden_layer_sizes=(64,), solver="lbfgs", max_iter=2000, random_state=0)
    model = from_sklearn(tmp_path / "m.onnx", network.fit(frames[0].iloc[:, :-1].to_numpy(), frames[0].y))
    arguments = ["import", model, "--set", "train.steps=1500", *PLAIN]

    assert "Give rows that the model never saw as data.test" in cli(*arguments, "--data", "seen.csv")[1]
    shown = pd.read_csv(io.StringIO(cli("predict", "build/m", "fresh.csv")[1]))
    assert (shown.low.isna().all(), shown.prediction.notna().all()) == (True, True)
    assert cli("verilog", "build/m")[0] == cli("study", "bands", "build/m")[0] == 0
    assert "band" not in json.loads(Path("build/m/core.json").read_text())

    error = json.loads(cli(*arguments, "--data", "seen.csv", "--set", "data.test=fresh.csv", "--json")[1])["error"]
    assert 0.74 < error["coverage"] < 0.86
    unseen = cli(*arguments, "--data", "fresh.csv", "--set", "data.unseen=true", "--out", "unseen", "--json")[1]
    assert 0.7 < json.loads(unseen)["error"]["coverage"] < 0.9


def test_rows_that_set_an_early_stop_are_not_held_out_rows_too(files, cli):
    folder, data, _ = files
    small = ["--set", "network.hidden=[16]", "--set", "ensemble.members=1", "--set", "stream.early_stop=0.05"]
    report = json.loads(cli("import", folder / "a.onnx", *data, *small, *QUICK)[1])
    assert report["data"]["held_out_rows"] == len(Build.open(Path("build/a")).held_out.words) == 200
