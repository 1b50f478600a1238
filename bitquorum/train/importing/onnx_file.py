"""Reads a multilayer perceptron from an ONNX file. It is parsed as data: nothing in it is run."""

from dataclasses import dataclass
from math import inf, prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from bitquorum.errors import InputError
from bitquorum.spec import limits
from bitquorum.train.importing.linear_ops import EITHER_SIDE, OPERATORS, Array, aligned
from bitquorum.train.importing.mlp import Dense, Mlp, Tail

_MOST_INPUTS = 4 * limits.INPUTS
"""Some may be constant in the data, and `data.features` can leave out more."""
_MOST_WEIGHTS = 5_000_000
"""The largest network within the limits on layers and neurons has 3.9 million."""
_MOST_FILE_BYTES = 100_000_000
_TAILS: dict[str, Tail | None] = {
    "Softmax": "Softmax",
    "LogSoftmax": "LogSoftmax",
    "Sigmoid": "Sigmoid",
    "ArgMax": None,
}
_LABELLING = {
    "ArgMax",
    "ArrayFeatureExtractor",
    "ZipMap",
    "Cast",
    "Identity",
    "Reshape",
    "Flatten",
    "Squeeze",
    "Sub",
    "Concat",
}
_ON_CONSTANTS = {"Constant", "Gather", "Concat", "Slice", "Sqrt", "Reciprocal", "Max", *EITHER_SIDE, *OPERATORS} - {
    "Dropout"
}
_SUPPORTED = {*OPERATORS, *EITHER_SIDE, *_TAILS, *_LABELLING, *_ON_CONSTANTS, "Relu", "Clip", "Shape"}


@dataclass(frozen=True)
class _Linear:
    """A tensor that is a linear function of one layer's values."""

    probes: Array
    depth: int


@dataclass(frozen=True)
class _Ended:
    """A tensor past the network's last layer."""

    is_complement: bool = False


def _identity(shape: tuple[int, ...]) -> Array:
    return np.eye(prod(shape) + 1, prod(shape), -1).reshape(-1, *shape)


def _dense(probes: Array, ceiling: float | None) -> Dense:
    flat = probes.reshape(len(probes), -1)
    if not np.isfinite(flat).all():
        raise ValueError("its weights are not all finite")
    return Dense((flat[1:] - flat[0]).T, flat[0], ceiling)


class _Reader:
    def __init__(self, model: onnx.ModelProto, batch: int, shape: tuple[int, ...], name: str) -> None:
        self._opsets = {
            each.domain.replace("ai.onnx", "", each.domain == "ai.onnx"): each.version for each in model.opset_import
        }
        self._batch = batch
        self.values: dict[str, Any] = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
        self.values[name] = _Linear(_identity((1, *shape)), 0)
        self.layers: list[Dense] = []
        self.last: Dense | None = None
        self.tail: Tail | None = None
        self.labels: tuple[str, ...] = ()
        self.dropout = 0.0

    def _clip(self, x: _Linear, low: float, high: float) -> _Linear:
        if x.probes[0].size > limits.NEURONS:
            raise ValueError(f"it has {x.probes[0].size:,} neurons, and a layer may have {limits.NEURONS}")
        if len(self.layers) == limits.LAYERS:
            raise ValueError(f"a network may have {limits.LAYERS} hidden layers")
        # A clip with only a top is a ReLU upside down.
        sign, start, ceiling = (1, low, high - low) if low > -1e30 else (-1, high, inf)
        self.layers.append(_dense(sign * (x.probes - start), inf if ceiling > 1e30 else ceiling))
        return _Linear(start + sign * _identity(x.probes.shape[1:]), len(self.layers))

    def _end(self, operator: str, x: _Linear, given: dict[str, Any]) -> _Ended:
        shape, old = x.probes.shape[1:], self._opsets[""] < 13
        axis = given.get("axis", 0 if operator == "ArgMax" else 1 if old else -1)
        if operator != "Sigmoid" and (prod(shape[axis:]) if old and operator != "ArgMax" else shape[axis]) != prod(
            shape
        ):
            raise ValueError("it does not run over all of the outputs")
        self.last, self.tail = self.last or _dense(x.probes, None), self.tail or _TAILS[operator]
        return _Ended()

    def _after_end(self, operator: str, inputs: list[Any], given: dict[str, Any]) -> _Ended:
        """Only the usual ways to turn probabilities into a label may follow."""
        if operator == "Sub" and self.tail == "Sigmoid" and np.all(inputs[0] == 1):
            return _Ended(is_complement=True)
        two_classes = operator == "Concat" and inputs == [_Ended(is_complement=True), _Ended()]
        plain = operator in _LABELLING - {"Sub", "Concat"} and not any(
            each == _Ended(True) for each in inputs if isinstance(each, _Ended)
        )
        if not (two_classes or plain):
            raise ValueError(f"it follows {self.tail or 'ArgMax'}, which is read only as the network's last step")
        named = (
            inputs[0]
            if operator == "ArrayFeatureExtractor"
            else given.get("classlabels_strings", given.get("classlabels_int64s"))
        )
        if named is not None:
            self.labels = tuple(each.decode() if isinstance(each, bytes) else str(each) for each in named)
        return _Ended()

    def _either_side(self, operator: str, a: Any, b: Any) -> Array:
        if isinstance(a, _Linear) and isinstance(b, _Linear):
            if operator == "Mul":
                raise ValueError("it multiplies two values that both depend on the input")
            return EITHER_SIDE[operator](a.probes, b.probes)
        return (
            EITHER_SIDE[operator](aligned(a.probes, b), b)
            if isinstance(a, _Linear)
            else EITHER_SIDE[operator](a, aligned(b.probes, a))
        )

    def _apply(self, node: onnx.NodeProto, inputs: list[Any], given: dict[str, Any]) -> Any:
        operator, live = node.op_type, [each for each in inputs if isinstance(each, _Linear)]
        if any(isinstance(each, _Ended) for each in inputs):
            return self._after_end(operator, inputs, given)
        if operator == "Shape":
            return np.array(live[0].probes.shape[1:] if live else inputs[0].shape)[
                given.get("start", 0) : given.get("end")
            ]
        if not live and operator in _ON_CONSTANTS:
            (result,) = ReferenceEvaluator(node, opsets=self._opsets).run(
                None, dict(zip(node.input, inputs, strict=True))
            )
            return result
        if any(each.depth != len(self.layers) for each in live):
            raise ValueError("it reads a value from before the last activation. Only a plain chain of layers is read")
        if operator in _TAILS:
            return self._end(operator, live[0], given)
        if self.last and operator != "Identity":
            raise ValueError("the network has already ended")
        if operator in EITHER_SIDE:
            return _Linear(self._either_side(operator, *inputs), len(self.layers))
        if len(live) != 1 or live[0] is not inputs[0] or operator not in {*OPERATORS, "Relu", "Clip"}:
            raise ValueError("it is not used as a multilayer perceptron uses it")
        rest = [*inputs[1:], None, None]
        if operator in ("Relu", "Clip"):
            low = given.get("min", 0 if operator == "Relu" else -inf) if rest[0] is None else rest[0].item()
            return self._clip(live[0], low, given.get("max", inf) if rest[1] is None else rest[1].item())
        if operator == "Dropout":
            self.dropout = max(self.dropout, given.get("ratio", 0.5) if rest[0] is None else rest[0].item())
        return _Linear(
            OPERATORS[operator](live[0].probes, inputs[1:], given | {"batch": self._batch}), len(self.layers)
        )

    def visit(self, node: onnx.NodeProto) -> None:
        given = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        result = self._apply(node, [self.values[name] if name else None for name in node.input], given)
        if isinstance(result, _Linear) and result.probes[0].size > _MOST_INPUTS:
            raise ValueError(f"it gives {result.probes[0].size:,} values, and a layer may have {limits.NEURONS}")
        self.values[node.output[0]] = result


def _refuse_oversize(path: Path, model: onnx.ModelProto) -> None:
    """Count the weights by their stated shapes, before any of them is unpacked or fetched from another file."""
    constants = [each.t for node in model.graph.node for each in node.attribute if each.HasField("t")]
    weights = sum(prod(tensor.dims) for tensor in (*model.graph.initializer, *constants))
    if weights > _MOST_WEIGHTS:
        raise InputError(
            f"{path.name} has {weights:,} weights. The limit is {_MOST_WEIGHTS:,}, in at most {limits.LAYERS} hidden "
            f"layers of {limits.NEURONS} neurons"
        )


def _load(path: Path) -> onnx.ModelProto:
    if path.stat().st_size > _MOST_FILE_BYTES:
        raise InputError(
            f"{path.name} has {path.stat().st_size / 1e6:,.0f} MB, and the limit is {_MOST_FILE_BYTES / 1e6:.0f}"
        )
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
        _refuse_oversize(path, model)
        onnx.load_external_data_for_model(model, str(path.parent))
    except InputError:
        raise
    except (DecodeError, ValueError, onnx.checker.ValidationError) as error:
        raise InputError(f"{path} is not an ONNX file, or is damaged: {error}") from None
    if not model.graph.node:
        raise InputError(f"{path} is not an ONNX file, or its graph is empty")
    return model


def _place(path: Path, number: int, node: onnx.NodeProto) -> str:
    return f'{path.name}, node {number} "{node.name or next(iter(node.output), "")}": the operator {node.op_type}'


def read_onnx(path: Path) -> Mlp:
    """Read the network in `path`. Anything that would change its outputs and cannot be kept is refused by node."""
    graph = (model := _load(path)).graph
    for number, node in enumerate(graph.node):
        if node.op_type not in _SUPPORTED or node.domain not in ("", "ai.onnx", "ai.onnx.ml"):
            raise InputError(
                f"{_place(path, number, node)} is not supported. The hardware has dense layers with Relu or Clip"
            )
    constants = {each.name for each in graph.initializer}
    inputs = [each for each in graph.input if each.name not in constants]
    sizes = [each.dim_value for each in inputs[0].type.tensor_type.shape.dim] if len(inputs) == 1 else []
    batch, shape = (sizes[0], tuple(sizes[1:])) if len(sizes) > 1 else (1, tuple(sizes))
    if not shape or not 0 < prod(shape) <= _MOST_INPUTS:
        raise InputError(f"{path.name} must have one input, with a fixed size of at most {_MOST_INPUTS:,} values a row")

    reader = _Reader(model, batch, shape, inputs[0].name)
    for number, node in enumerate(graph.node):
        try:
            with np.errstate(all="ignore"):
                reader.visit(node)
        except (ValueError, TypeError, LookupError, AttributeError, RuntimeError) as error:
            raise InputError(f"{_place(path, number, node)} is not supported here: {error}") from None
    ends = [reader.values.get(each.name) for each in graph.output]
    if any(isinstance(each, _Ended) and each.is_complement for each in ends):
        raise InputError(f"{path.name} ends in 1 - Sigmoid, which is not supported")
    if reader.last is None:
        if len(ends) != 1 or not isinstance(ends[0], _Linear) or ends[0].depth != len(reader.layers):
            raise InputError(f"{path.name} must have one output, which comes from its last layer")
        if not np.isfinite(ends[0].probes).all():
            raise InputError(f"{path.name} has weights that are not finite")
        reader.last = _dense(ends[0].probes, None)
    return Mlp(path.name, (*reader.layers, reader.last), reader.tail, reader.labels, reader.dropout)
