import numpy as np
import pytest
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator
from skl2onnx import to_onnx
from sklearn.datasets import load_iris
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from bitquorum.errors import InputError
from bitquorum.train.importing.onnx_file import read_onnx
from bitquorum.train.importing.sklearn_mlp import read_sklearn
from tests.train.importing.graphs import save

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
normal = np.random.default_rng(0).normal
IN, OUT, RELU = (
    ("Gemm", [normal(size=(5, 4)), normal(size=5)], {"transB": 1}),
    ("MatMul", [normal(size=(5, 3))], {}),
    ("Relu", [], {}),
)
NORM = ("BatchNormalization", [normal(size=5), normal(size=5), normal(size=5), np.arange(1.0, 6)], {"epsilon": 0.1})
GRAPHS = {
    "gemm": [
        ("Gemm", [normal(size=(4, 5)), normal(size=5)], {"alpha": 0.5, "beta": 2.0}),
        RELU,
        OUT,
        ("Softmax", [], {}),
    ],
    "matmul and add": [IN, RELU, OUT, ("Add", [normal(size=3), ...], {}), ("LogSoftmax", [], {"axis": 1})],
    "input scaler": [
        ("Sub", [normal(size=4)], {}),
        ("Div", [np.arange(1.0, 5)], {}),
        ("Mul", [2.0, ...], {}),
        IN,
        RELU,
        OUT,
    ],
    "batch norm on each side": [IN, NORM, RELU, NORM, OUT],
    "batch norm in a third axis": [IN, ("Unsqueeze", [[2]], {}), NORM, ("Squeeze", [[2]], {}), RELU, OUT],
    "relu6": [IN, ("Clip", [0.0, 0.6], {}), OUT],
    "clip about zero": [IN, ("Clip", [-1.0, 1.0], {}), OUT],
    "clip from above": [IN, ("Clip", ["", 0.5], {}), OUT],
    "reshaping": [
        ("Reshape", [[-1, 2, 2]], {}),
        ("Transpose", [], {"perm": [0, 2, 1]}),
        ("Flatten", [], {}),
        IN,
        RELU,
        OUT,
    ],
    "cast and sigmoid": [
        ("Cast", [], {"to": TensorProto.FLOAT}),
        IN,
        RELU,
        ("MatMul", [normal(size=(5, 1))], {}),
        ("Sigmoid", [], {}),
    ],
    "ending in relu": [IN, RELU, OUT, RELU],
    "dropout": [IN, RELU, ("Dropout", [0.25], {}), OUT],
    "shape arithmetic": [
        ("Shape", [], {}),
        ("Gather", [[0]], {}),
        ("Concat", [[-1]], {"axis": 0}),
        ("Reshape", ["x", ...], {}),
        IN,
        RELU,
        OUT,
    ],
}


@pytest.mark.parametrize("name", GRAPHS)
def test_the_float_form_equals_onnxs_own_evaluation(name, tmp_path):
    path, x = save(tmp_path / "m.onnx", GRAPHS[name], opset=15), normal(size=(20, 4)).astype(np.float32)
    network = read_onnx(path)
    assert network(x) == pytest.approx(ReferenceEvaluator(str(path)).run(None, {"x": x})[0], abs=1e-4)
    assert network.dropout == (0.25 if name == "dropout" else 0)


def test_old_opsets_and_fixed_batches_read_the_same(tmp_path):
    old = [("Reshape", [[64, 4]], {}), IN, ("Clip", [], {"min": 0.0, "max": 0.6}), ("Dropout", [], {"ratio": 0.5}), OUT]
    x, network = normal(size=(20, 4)), read_onnx(save(tmp_path / "old.onnx", old, (64, 1, 2, 2), opset=6))
    assert network(x) == pytest.approx(read_onnx(save(tmp_path / "new.onnx", GRAPHS["relu6"]))(x))
    assert network.dropout == 0.5


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler()])
@pytest.mark.parametrize(
    "labels", [["b", "a", "c"], [7, 3, 7], None], ids=["three classes", "two classes", "regression"]
)
def test_scikit_learn_models_read_directly_and_through_skl2onnx(scaler, labels, tmp_path):
    x, y = load_iris(return_X_y=True)
    network = (MLPClassifier if labels else MLPRegressor)(hidden_layer_sizes=(6, 5), max_iter=30, random_state=0)
    model = make_pipeline(scaler, network).fit(x, np.array(labels)[y] if labels else y)
    (tmp_path / "m.onnx").write_bytes(to_onnx(model, x[:1].astype(np.float32)).SerializeToString())
    for read in (read_onnx(tmp_path / "m.onnx"), read_sklearn(model)):
        expected = model.predict_proba(x)[:, -read.outputs :] if labels else model.predict(x)[:, None]
        assert read(x) == pytest.approx(expected, abs=1e-4)
        assert read.labels == tuple(sorted(set(map(str, labels or ()))))


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([IN, ("Tanh", [], {}), OUT], 'node 1 "step1": the operator Tanh is not supported'),
        ([IN, ("Sigmoid", [], {}), OUT], '"step2": the operator MatMul .* follows Sigmoid'),
        ([IN, RELU, ("Add", ["v0"], {}), OUT], '"step2": the operator Add .* plain chain'),
        ([IN, ("Mul", [..., ...], {}), OUT], "Mul .* multiplies two values"),
        ([IN, ("Div", [1.0, ...], {}), OUT], "operator Div"),
        ([IN, ("Cast", [], {"to": TensorProto.INT64}), OUT], "Cast .* rounds"),
        ([IN, RELU, OUT, ("Softmax", [], {"axis": 0})], "Softmax .* all of the outputs"),
        ([IN, RELU, OUT, ("Sigmoid", [], {}), ("Sub", [1.0, ...], {})], "ends in 1 - Sigmoid"),
        ([IN, RELU, IN], '"step2": the operator Gemm'),
        ([IN, RELU, ("MatMul", [np.full((5, 3), np.nan)], {})], "not finite"),
    ],
)
def test_what_cannot_be_kept_is_refused_by_name_and_node(steps, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_onnx(save(tmp_path / "m.onnx", steps))


@pytest.mark.parametrize("content", [b"", b"not a model at all", b"\x80\x04\x95 a pickle"])
def test_a_file_that_is_not_onnx_is_refused(content, tmp_path):
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(InputError, match="not an ONNX file"):
        read_onnx(tmp_path / "m.onnx")


def test_batch_norm_between_bare_transposes_is_over_the_features(tmp_path):
    flip, x = ("Transpose", [], {}), normal(size=(20, 4))
    odd, plain = (
        read_onnx(save(tmp_path / "m.onnx", [IN, *middle, RELU, OUT])) for middle in ([flip, NORM, flip], [NORM])
    )
    assert odd(x) == pytest.approx(plain(x))


@pytest.mark.parametrize(
    ("widths", "message"),
    [([2400, 2400], "5,776,800 weights"), ([513], "513 neurons"), ([2] * 9, "may have 8 hidden layers")],
)
def test_an_oversize_network_is_refused_before_its_layers_are_worked_out(widths, message, tmp_path):
    shapes = zip([4, *widths], [*widths, 3], strict=True)
    steps = [step for shape in shapes for step in (("MatMul", [np.zeros(shape, np.float32)], {}), RELU)]
    with pytest.raises(InputError, match=message):
        read_onnx(save(tmp_path / "m.onnx", steps[:-1]))
