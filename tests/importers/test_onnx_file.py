import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import TensorProto, helper
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from bitquorum.errors import InputError
from bitquorum.importers.onnx import file as onnx_file
from bitquorum.importers.onnx import graph as onnx_graph
from bitquorum.importers.onnx.file import OnnxSource
from tests.importers.graphs import save

WEIGHTS = np.random.default_rng(0).normal(size=(4, 3))
ROWS = pd.DataFrame(np.random.default_rng(1).normal(0, 9, size=(70, 4)))
LAYER, FLIP = ("MatMul", [WEIGHTS], {}), ("Transpose", [], {})
WHOLE, FLOAT = ("Cast", [], {"to": TensorProto.INT64}), ("Cast", [], {"to": TensorProto.FLOAT})
GRAPHS = {
    "tanh": ([LAYER, ("Tanh", [], {})], {}, np.tanh),
    "a clip to huge bounds": ([LAYER, ("Clip", [-1e20, 1e20], {})], {}, lambda y: y),
    "integer division": ([LAYER, WHOLE, ("Div", [np.int64(4)], {}), FLOAT], {}, lambda y: np.trunc(np.trunc(y) / 4)),
    "a batch of one": ([LAYER, ("Reshape", [[1, 3]], {})], {"shape": (1, 4)}, lambda y: y),
    "no batch": ([LAYER], {"shape": (4,)}, lambda y: y),
    "a batch norm between bare transposes": (
        [
            LAYER,
            FLIP,
            ("BatchNormalization", [[1.0, 2.0, 3.0], [0.5] * 3, [1.0] * 3, [4.0] * 3], {"epsilon": 0.0}),
            FLIP,
        ],
        {},
        lambda y: (y - 1) / 2 * [1, 2, 3] + 0.5,
    ),
    "an open image": ([("Flatten", [], {}), LAYER], {"shape": ("n", 1, "height", "width")}, lambda y: y),
    "an old opset and a fixed batch": (
        [("Reshape", [[64, 4]], {}), LAYER, ("Clip", [], {"min": 0.0, "max": 6.0})],
        {"shape": (64, 1, 2, 2), "opset": 6},
        lambda y: y.clip(0, 6),
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_gives_what_its_operators_mean(name, tmp_path):
    steps, options, expected = GRAPHS[name]
    (head,) = OnnxSource(save(tmp_path / "m.onnx", steps, **options)).run(ROWS).heads
    assert head == pytest.approx(expected(ROWS.to_numpy() @ WEIGHTS), abs=1e-4)


def test_a_second_output_and_the_rate_of_dropout_are_kept(tmp_path):
    model = onnx.load(save(tmp_path / "m.onnx", [LAYER, ("Dropout", [0.25], {}), ("Neg", [], {})]))
    model.graph.output.append(helper.make_tensor_value_info("v0", TensorProto.FLOAT, None))
    onnx.save(model, tmp_path / "m.onnx")
    source = OnnxSource(tmp_path / "m.onnx")
    first, second = source.run(ROWS).heads
    assert (first.tolist(), source.dropout) == ((-second).tolist(), 0.25)


@pytest.mark.parametrize("labels", [["b", "a", "c"], [7, 3, 7]])
def test_a_pipeline_with_named_columns_and_text_gives_its_own_labels(labels, tmp_path):
    x, y = load_iris(return_X_y=True, as_frame=True)
    x = x.astype(np.float32).assign(site=["north", "south", "east"] * 50)
    columns = make_column_transformer((OneHotEncoder(), ["site"]), (StandardScaler(), list(x.columns[:4])))
    model = make_pipeline(columns, LogisticRegression()).fit(x, np.array(labels)[y])
    (tmp_path / "m.onnx").write_bytes(to_onnx(model, x[:1]).SerializeToString())
    source = OnnxSource(tmp_path / "m.onnx")
    assert (source.labels, source.columns[-1]) == (tuple(map(str, model.classes_)), "site")
    assert source.run(x).picked.tolist() == model.predict(x).tolist()


def with_weights_in(location, folder):
    model = onnx.load(save(folder / "m.onnx", [LAYER]))
    (folder / location).write_bytes(model.graph.initializer[0].raw_data)
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location)
    model.graph.initializer[0].ClearField("raw_data")
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    return folder / "m.onnx"


def test_weights_are_read_from_the_models_own_folder_and_from_nowhere_else(tmp_path):
    (folder := tmp_path / "model").mkdir()
    (head,) = OnnxSource(with_weights_in("weights.bin", folder)).run(ROWS).heads
    assert head == pytest.approx(ROWS.to_numpy() @ WEIGHTS, abs=1e-4)
    (folder / "link.bin").symlink_to(tmp_path / "linked.bin")
    for location in ("../outside.bin", str(tmp_path / "absolute.bin"), "link.bin"):
        with pytest.raises(InputError, match="not a file in its folder"):
            OnnxSource(with_weights_in(location, folder))


def test_weights_are_read_through_the_links_of_a_model_hubs_cache(tmp_path):
    (blobs := tmp_path / "blobs").mkdir()
    (snapshot := tmp_path / "snapshots" / "main").mkdir(parents=True)
    with_weights_in("weights.bin", snapshot)
    for name, blob in (("m.onnx", "1f"), ("weights.bin", "2e")):
        (snapshot / name).rename(blobs / blob)
        (snapshot / name).symlink_to(f"../../blobs/{blob}")
    (head,) = OnnxSource(snapshot / "m.onnx").run(ROWS).heads
    assert head == pytest.approx(ROWS.to_numpy() @ WEIGHTS, abs=1e-4)
    with pytest.raises(InputError, match="not a file in its folder"):
        OnnxSource(with_weights_in("../../blobs/2e", snapshot))


@pytest.mark.parametrize(
    ("name", "tool"), [("m.json", "onnxmltools"), ("m.joblib", "skl2onnx"), ("m.pt", "torch.onnx")]
)
def test_a_model_in_another_format_gets_advice_on_converting_it(name, tool, tmp_path):
    (tmp_path / name).write_text('{"learner": {}}')
    with pytest.raises(InputError, match=f"not an ONNX file. Convert the model with {tool}.*from_model"):
        OnnxSource(tmp_path / name)


def test_an_operator_that_needs_a_library_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"my\.own\.Magic, which needs code of its own"):
        OnnxSource(save(tmp_path / "m.onnx", [("Magic", [], {"domain": "my.own"})]))


def test_a_model_that_is_too_large_too_slow_or_too_greedy_is_refused(tmp_path, monkeypatch):
    greedy = [("Tile", [[2**14, 2**14]], {}), ("ReduceSum", [], {})]
    with pytest.raises(InputError, match=r"(?s)Running m.onnx (failed.*(alloc|would require)|took more than 4 GB)"):
        OnnxSource(save(tmp_path / "m.onnx", greedy)).run(ROWS)
    monkeypatch.setattr(onnx_file, "MOST_MEMORY", 1 << 28)
    a_gigabyte = [("Tile", [[2**9, 2**9]], {}), ("Sin", [], {}), ("ReduceSum", [], {})]
    with pytest.raises(InputError, match=r"Running m.onnx took more than 0\.25 GB of memory"):
        OnnxSource(save(tmp_path / "m.onnx", a_gigabyte)).run(ROWS)
    monkeypatch.setattr(onnx_file, "START_SECONDS", 0)
    monkeypatch.setattr(onnx_file, "SECONDS_PER_ROW", 1e-6)
    with pytest.raises(InputError, match="had not answered 70 rows"):
        OnnxSource(save(tmp_path / "m.onnx", [LAYER])).run(ROWS)
    monkeypatch.setattr(onnx_graph, "MOST_BYTES", 50)
    with pytest.raises(InputError, match="the limit is"):
        OnnxSource(tmp_path / "m.onnx")


@pytest.mark.parametrize("content", [b"", b"not a model at all", b"\x80\x04\x95 a pickle"])
def test_a_file_that_is_not_onnx_is_refused(content, tmp_path):
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(InputError, match="not an ONNX file"):
        OnnxSource(tmp_path / "m.onnx")
