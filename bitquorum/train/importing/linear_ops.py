"""ONNX's linear operators, applied to probes.

Probes are a tensor's values for one row, stacked on a new first axis: first for an input of zeros, then for a 1 in
each of the layer's inputs in turn. They fix a linear map completely, so any chain of these folds into one layer.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Operator = Callable[[Array, list[Any], dict[str, Any]], Array]
"""From the probes of the first input, the other inputs and the attributes."""


def _gemm(x: Array, rest: list[Any], given: dict[str, Any]) -> Array:
    weights = rest[0].T if given.get("transB") else rest[0]
    product: Array = given.get("alpha", 1) * ((x.swapaxes(1, 2) if given.get("transA") else x) @ weights)
    return product + given.get("beta", 1) * rest[1] if len(rest) > 1 and rest[1] is not None else product


def _batch_norm(x: Array, rest: list[Any], given: dict[str, Any]) -> Array:
    if given.get("training_mode"):
        raise ValueError("it is in training mode. Export the model after eval()")
    # Old Keras exporters transpose the row first, which leaves its values on the batch's axis.
    shape = x.shape[1:] if rest[0].size == x[0].size else (-1, *[1] * (x.ndim - 3))
    scale, bias, mean, variance = (each.reshape(shape) for each in rest)
    normal: Array = (x - mean) / np.sqrt(variance + given.get("epsilon", 1e-5)) * scale + bias
    return normal


def _reshape(x: Array, rest: list[Any], given: dict[str, Any]) -> Array:
    shape = [x.shape[1 + k] if size == 0 else int(size) for k, size in enumerate(rest[0] if rest else given["shape"])]
    # A graph exported for a fixed batch names that batch here, and the probes are of one row.
    if len(shape) > 1 and shape[0] == given["batch"]:
        shape[0] = 1
    return x.reshape(len(x), *shape)


def _axes(rest: list[Any], given: dict[str, Any]) -> tuple[int, ...]:
    axes = rest[0] if rest and rest[0] is not None else given.get("axes", ())
    return tuple(int(axis) + (axis >= 0) for axis in axes)


def _squeeze(x: Array, rest: list[Any], given: dict[str, Any]) -> Array:
    return x.squeeze(_axes(rest, given) or tuple(k for k in range(2, x.ndim) if x.shape[k] == 1))


def _cast(x: Array, rest: list[Any], given: dict[str, Any]) -> Array:
    from onnx import TensorProto

    if given["to"] not in (TensorProto.FLOAT, TensorProto.DOUBLE):
        raise ValueError("it rounds its values. Only casts to float and double are read")
    return x


OPERATORS: dict[str, Operator] = {
    "Gemm": _gemm,
    "MatMul": lambda x, rest, _: x @ rest[0],
    "Div": lambda x, rest, _: aligned(x, rest[0]) / rest[0],
    "Neg": lambda x, *_: -x,
    "BatchNormalization": _batch_norm,
    "Scaler": lambda x, _, given: (x - given.get("offset", 0)) * given.get("scale", 1),
    "Reshape": _reshape,
    "Flatten": lambda x, _, given: x.reshape(len(x), int(np.prod(x.shape[1:][: given.get("axis", 1)])), -1),
    "Squeeze": _squeeze,
    "Unsqueeze": lambda x, rest, given: np.expand_dims(x, _axes(rest, given)),
    "Transpose": lambda x, _, given: x.transpose(0, *(1 + k for k in given.get("perm", range(x.ndim - 1)[::-1]))),
    "Cast": _cast,
    "Identity": lambda x, *_: x,
    "Dropout": lambda x, *_: x,
}
EITHER_SIDE: dict[str, Callable[[Array, Array], Array]] = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply}


def aligned(x: Array, other: Array) -> Array:
    """With enough axes that broadcasting against a constant leaves the first axis alone."""
    return x.reshape(len(x), *[1] * (other.ndim - x.ndim + 1), *x.shape[1:])
