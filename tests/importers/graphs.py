"""Small ONNX files, written as the usual exporters write them."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def save(path, steps, shape=("batch", 4), opset=13):
    """Each step is an operator, its constant inputs and its attributes. `...` places the running value among them."""
    nodes, constants, value = [], [], "x"
    for k, (operator, inputs, attributes) in enumerate(steps):
        names = []
        for each in inputs if any(each is ... for each in inputs) else [..., *inputs]:
            names.append(value if each is ... else each if isinstance(each, str) else f"constant{len(constants)}")
            if names[-1].startswith("constant"):
                array = np.asarray(each)
                constants.append(
                    numpy_helper.from_array(
                        array.astype(np.float32 if array.dtype.kind == "f" else array.dtype), names[-1]
                    )
                )
        nodes.append(helper.make_node(operator, names, [value := f"v{k}"], name=f"step{k}", **attributes))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, size)] for name, size in (("x", shape), (value, None))
    ]
    onnx.save(
        helper.make_model(
            helper.make_graph(nodes, "g", *ends, constants), opset_imports=[helper.make_opsetid("", opset)]
        ),
        path,
    )
    return path


def from_sklearn(path, network, tail=()):
    """A fitted MLP as plain Gemm and Relu nodes."""
    steps = []
    for weights, biases in zip(network.coefs_, network.intercepts_, strict=True):
        steps += [("Gemm", [weights, biases], {}), ("Relu", [], {})]
    return save(path, [*steps[:-1], *tail], ("batch", len(network.coefs_[0])))
