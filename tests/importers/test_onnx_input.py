"""An ONNX model gets the user's own values, gaps and axes, and its labels come back as it gives them."""

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import TensorProto, helper, numpy_helper

from bitquorum.data.dataset import load_table
from bitquorum.errors import InputError
from bitquorum.importers.matching import match_models
from bitquorum.importers.onnx.file import OnnxSource
from bitquorum.settings.data import DataSettings

FLOAT, WHOLE, TEXT = TensorProto.FLOAT, TensorProto.INT64, TensorProto.STRING
RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3)).astype(np.float32)
node = helper.make_node


@pytest.fixture
def model(tmp_path):
    """Make a model from its nodes, and the name, type and shape of each input and output."""

    def make(nodes, inputs, outputs, **constants):
        ends = ([helper.make_tensor_value_info(*each) for each in end] for end in (inputs, outputs))
        tensors = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 2)]
        onnx.save(
            helper.make_model(helper.make_graph(nodes, "g", *ends, tensors), opset_imports=opsets), tmp_path / "m"
        )
        return OnnxSource(tmp_path / "m")

    return make


@pytest.fixture
def matched_to(tmp_path):
    """Match a model to arrays in an npz file, or to a frame in a CSV file that also serves as `data.test`."""

    def run(source, frame=None, **arrays):
        path = tmp_path / ("t.npz" if arrays else "t.csv")
        np.savez(path, **arrays) if arrays else frame.to_csv(path, index=False)
        settings = DataSettings(path=str(path), test=str(path), check=False)
        return match_models([source], load_table(settings), settings, 0, None)

    return run


def answers(matched):
    """Return what the model answers to every row of the file."""
    given, labels = matched.answers(matched.dataset.frames[1]).together, matched.dataset.schema.labels
    return np.array(labels)[given].tolist() if labels else given


def picking(model, shape, axes, out=("N", 3)):
    """Return a model whose outputs are the maxima over some axes."""
    return model([node("ReduceMax", ["x"], ["y"], axes=axes, keepdims=0)], [("x", FLOAT, shape)], [("y", FLOAT, out)])


@pytest.mark.parametrize(
    ("shape", "axes", "out", "rows"),
    [
        (("N", 3, 5), [2], ("N", 3), (5, 3)),
        (("N", 3, "T"), [2], ("N", 3), (5, 3)),
        ((5, "N", 3), [0], ("N", 3), (5, 3)),
        (("T", "N", 3), [0], ("N", 3), (5, 3)),
        ((5, 1, 3), [0], (1, 3), (5, 3)),
        (None, [1], None, (5, 3)),
        (("N", 3, "H", "W"), [2, 3], ("N", 3), (4, 6, 3)),
    ],
)
def test_rows_reach_the_axes_that_the_model_has(shape, axes, out, rows, model, matched_to):
    x = RNG.normal(size=(20, *rows)).astype(np.float32)
    assert answers(matched_to(picking(model, shape, axes, out), x=x)) == pytest.approx(x.reshape(20, -1, 3).max(axis=1))


def test_an_image_keeps_its_height_and_width_when_its_channels_move(model, matched_to):
    x = RNG.normal(size=(20, 2, 2, 3)).astype(np.float32)
    matched = matched_to(picking(model, ("N", 3, 2, 2), [1, 3], ("N", 2)), x=x)
    assert answers(matched) == pytest.approx(x.max(axis=(2, 3)))
    assert "transposed" in matched.teachers.notes()[0]


def test_rows_of_another_shape_are_refused_with_both_shapes(model, matched_to):
    with pytest.raises(InputError, match="takes rows of 3 x 4, and the data has rows of 2 x 6"):
        matched_to(picking(model, ("N", 3, 4), [2]), x=np.ones((20, 2, 6)))


def test_a_state_input_is_named(model, matched_to):
    source = model(
        [node("Add", ["x", "h0"], ["y"])], [("x", FLOAT, (1, 3)), ("h0", FLOAT, (1, 3))], [("y", FLOAT, None)]
    )
    with pytest.raises(InputError, match=r'"h0" takes 3 values.*state'):
        matched_to(source, x=X, y=X[:, 0])


@pytest.mark.parametrize("shape", [None, ("N", 3), (1, 3)])
def test_an_output_with_no_axis_for_the_rows_is_passed_over(shape, model):
    nodes = [node("Identity", ["prior"], ["p"]), node("Neg", ["x"], ["y"]), node("ReduceSum", ["x"], ["s"], keepdims=0)]
    source = model(nodes, [("x", FLOAT, shape)], [(name, FLOAT, None) for name in "pys"], prior=X[0])
    (head,) = source.run(pd.DataFrame(X[:3])).heads
    assert head == pytest.approx(-X[:3])


def test_a_model_sees_gaps_and_the_core_gets_a_bit_for_them(model, matched_to):
    nodes = [node("IsNaN", ["x"], ["gap"]), node("Cast", ["gap"], ["y"], to=WHOLE)]
    frame = pd.DataFrame({"x": np.where(X[:, 1] > 0, np.nan, X[:, 0]), "label": (X[:, 1] > 0).astype(int)})
    matched = matched_to(model(nodes, [("x", FLOAT, ("N", 1))], [("y", WHOLE, None)]), frame)
    assert answers(matched) == frame.label.astype(str).tolist()
    assert any(entry.is_missing for entry in matched.dataset.schema.inputs)


def test_gaps_are_filled_only_for_a_model_that_has_no_answer_to_them(model, matched_to):
    frame = pd.DataFrame({"x": [1, 2, np.nan, 9] * 5, "y": [-1.5, -2, -2, -9] * 5})
    matched = matched_to(model([node("Neg", ["x"], ["y"])], [("x", FLOAT, ("N", 1))], [("y", FLOAT, None)]), frame)
    assert answers(matched)[:4].tolist() == [-1, -2, -2, -9]
    assert 'fed the median or the commonest value in "x"' in matched.teachers.notes()[0]


def test_a_text_input_gets_the_text_of_a_file_and_the_core_tells_it_apart(model, matched_to):
    texts = ["1", "01", "1.0", "NA", "Male", "male"]
    encoder = node("LabelEncoder", ["x"], ["y"], domain="ai.onnx.ml", keys_strings=texts, values_int64s=range(6))
    frame = pd.DataFrame({"x": texts * 5, "label": list("012345") * 5})
    matched = matched_to(model([encoder], [("x", TEXT, ("N", 1))], [("y", WHOLE, None)]), frame)
    assert answers(matched) == frame.label.tolist()
    assert set(matched.dataset.schema.sources["x"]) == set(texts)


@pytest.mark.parametrize("best", [1, 2])
def test_the_best_of_a_ranking_is_the_class(best, model, matched_to):
    outputs = [("scores", FLOAT, None), ("top", WHOLE, None)][2 - best :]
    source = model([node("TopK", ["x", "k"], ["scores", "top"])], [("x", FLOAT, ("N", 3))], outputs, k=[best])
    assert answers(matched_to(source, x=X)) == X.argmax(axis=1).astype(str).tolist()


def test_a_label_that_the_model_computes_is_kept_beside_its_score(model, matched_to):
    nodes = [node("Sign", ["x"], ["sign"]), node("Cast", ["sign"], ["label"], to=WHOLE), node("Abs", ["x"], ["score"])]
    source = model(nodes, [("x", FLOAT, ("N", 1))], [("label", WHOLE, None), ("score", FLOAT, None)])
    assert answers(matched_to(source, x=X[:, :1])) == np.where(X[:, 0] > 0, "1", "-1").tolist()


def test_several_labels_for_each_row_are_refused(model, matched_to):
    nodes = [
        node("Greater", ["x", "zero"], ["on"]),
        node("Cast", ["on"], ["y"], to=WHOLE),
        node("Sigmoid", ["x"], ["p"]),
    ]
    source = model(nodes, [("x", FLOAT, ("N", 3))], [("y", WHOLE, None), ("p", FLOAT, None)], zero=np.float32(0))
    with pytest.raises(InputError, match="several labels for each row"):
        matched_to(source, x=X, y=(X > 0).astype(int))
