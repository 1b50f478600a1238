"""Loading an ONNX file safely, and the few facts that only its graph can tell."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message
from onnx import helper, numpy_helper, version_converter

from bitquorum.errors import InputError

MOST_BYTES = 500_000_000
_OLDEST_OPSET, _USUAL_OPSET, _NEWEST_IR = 7, 13, 10
_DOMAINS = "", "ai.onnx", "ai.onnx.ml", "com.microsoft"
_LABEL_ATTRIBUTES = "classlabels_strings", "classlabels_int64s", "classlabels_ints"
_CONVERTERS = {
    "onnxmltools, if it is from XGBoost or LightGBM": (".json", ".ubj", ".txt"),
    "skl2onnx, if it is from scikit-learn": (".joblib", ".pkl", ".pickle"),
    'Keras\'s model.export(path, format="onnx")': (".keras", ".h5"),
    "tf2onnx": (".tflite", ".pb"),
    "torch.onnx.export": (".pt", ".pth"),
}


def _parts(message: Message) -> Iterator[Any]:
    """Yield every tensor and node, however deep in subgraphs and functions it lies."""
    if isinstance(message, onnx.TensorProto | onnx.NodeProto):
        yield message
    if isinstance(message, onnx.TensorProto):
        return  # A tensor holds no nodes, and listing its fields would copy its weights.
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                yield from _parts(inner)


def _weights_file(path: Path, location: str) -> Path:
    """Find a file of weights in the model's folder.

    In a model hub's cache, the model and its weights are links into one other folder. So a link may lead to the folder
    in which the model itself really lies, and to no other.
    """
    file, climbs = path.parent / location, Path(location).is_absolute() or ".." in Path(location).parts
    folders = path.parent.resolve(), path.resolve().parent
    if climbs or not file.is_file() or not any(map(file.resolve().is_relative_to, folders)):
        raise InputError(f"{path.name} has weights in {location!r}, which is not a file in its folder. Copy it there")
    return file


def _not_onnx(path: Path) -> InputError:
    tool = next((tool for tool, suffixes in _CONVERTERS.items() if path.suffix.lower() in suffixes), None)
    return InputError(
        f"{path} is not an ONNX file{'' if tool else ', or is damaged'}. Convert the model with "
        f"{tool or 'the ONNX exporter of its library'}. If it has scikit-learn's interface, you can also load it in "
        "Python and give it to EnsembleClassifier.from_model or EnsembleRegressor.from_model"
    )


def _take_in_weights(path: Path, tensors: list[onnx.TensorProto]) -> None:
    """Read the weights that lie in other files, so that the runtime is left with no file to open."""
    outside, size = [each for each in tensors if each.data_location == onnx.TensorProto.EXTERNAL], path.stat().st_size
    for tensor in outside:
        place = {entry.key: entry.value for entry in tensor.external_data}
        file, offset = _weights_file(path, place.get("location", "")), int(place.get("offset", 0))
        length = int(place.get("length", file.stat().st_size - offset))
        if not 0 <= offset <= offset + length <= file.stat().st_size:
            raise InputError(f"{place['location']} is too short for the weights of {path.name}. Copy it again")
        size += length
        _refuse_oversize(path, size)
        with file.open("rb") as stream:
            stream.seek(offset)
            tensor.raw_data = stream.read(length)
        tensor.data_location = onnx.TensorProto.DEFAULT
        del tensor.external_data[:]


def _refuse_oversize(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{path.name} has {size / 1e6:,.0f} MB in all, and the limit is {MOST_BYTES / 1e6:.0f}")


def _undo_flips(graph: onnx.GraphProto) -> None:
    """Drop the two bare transposes that old Keras exporters put around a batch norm.

    They swap the features with the batch, so no runtime takes the graph as it is.
    """
    flips = [node for node in graph.node if node.op_type == "Transpose" and not node.attribute]
    for norm in (node for node in graph.node if node.op_type == "BatchNormalization"):
        before = [flip for flip in flips if flip.output[0] == norm.input[0]]
        after = [flip for flip in flips if flip.input[0] == norm.output[0]]
        if before and after:
            for flip in before + after:
                flip.op_type = "Identity"
            del graph.value_info[:]


def load(path: Path) -> onnx.ModelProto:
    """Read a model whole, in a form that the runtime takes. One that would load other code is refused."""
    _refuse_oversize(path, path.stat().st_size)
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
        parts = list(_parts(model))
        _take_in_weights(path, [each for each in parts if isinstance(each, onnx.TensorProto)])
        if not model.graph.node or not model.graph.output:
            raise _not_onnx(path)
        _undo_flips(model.graph)
        if any(each.domain in _DOMAINS[:2] and each.version < _OLDEST_OPSET for each in model.opset_import):
            model = version_converter.convert_version(model, _USUAL_OPSET)
    except InputError:
        raise
    except DecodeError:
        raise _not_onnx(path) from None
    except (ValueError, RuntimeError, onnx.checker.ValidationError) as error:
        raise InputError(f"{path} is not an ONNX file, or is damaged: {error}") from None
    known = {*_DOMAINS, *(each.domain for each in model.functions)}
    for node in parts:
        if isinstance(node, onnx.NodeProto) and (node.domain not in known or node.op_type == "EPContext"):
            raise InputError(
                f"{path.name} has the operator {node.domain}.{node.op_type}, which needs code of its own. "
                "Export the model with standard operators"
            )
    # From version 4 on, weights need not be listed among the inputs. Later versions only add types.
    model.ir_version = min(max(model.ir_version, 4), _NEWEST_IR)
    weights = {each.name for each in model.graph.initializer}
    inputs = [each for each in model.graph.input if each.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    return model


def _constant(graph: onnx.GraphProto, name: str) -> Any:
    made = (node.attribute[0].t for node in graph.node if node.op_type == "Constant" and node.output[0] == name)
    tensor = next((each for each in graph.initializer if each.name == name), None) or next(made, None)
    return numpy_helper.to_array(tensor) if tensor and tensor.data_type else None


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def labels(graph: onnx.GraphProto) -> tuple[str, ...]:
    """Return the names of the classes, if the graph has them. Nodes nearer its end have the last word."""
    indices = {name for node in graph.node if node.op_type == "ArgMax" for name in node.output}
    for node in reversed(graph.node):
        named = next((value for name, value in _attributes(node).items() if name in _LABEL_ATTRIBUTES), None)
        if node.op_type == "ArrayFeatureExtractor" and node.input[1] in indices:
            named = _constant(graph, node.input[0])
        if named is not None:
            return tuple(each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in named)
    return ()


def rankings(graph: onnx.GraphProto) -> set[int]:
    """Return the numbers of the outputs that list the best few classes, with the best first."""
    ranked = {node.output[1] for node in graph.node if node.op_type == "TopK"}
    for node in graph.node:
        if node.op_type in ("Cast", "Identity", "Reshape", "Squeeze", "Gather") and ranked.intersection(node.input):
            ranked.update(node.output)
    return {number for number, output in enumerate(graph.output) if output.name in ranked}


def dropout(graph: onnx.GraphProto) -> float:
    """Return the largest rate of dropout in the graph."""
    rates = [0.0]
    for node in graph.node:
        if node.op_type == "Dropout":
            given = _constant(graph, node.input[1]) if len(node.input) > 1 else None
            rates.append(float(_attributes(node).get("ratio", 0.5) if given is None else given.item()))
    return max(rates)


def without_maps(graph: onnx.GraphProto) -> None:
    """Make each output that maps labels to probabilities a plain array. The runtime cannot map doubles at all."""
    for node in graph.node:
        if node.op_type == "ZipMap":
            node.op_type, node.domain = "Identity", ""
            del node.attribute[:]
    for output in graph.output:
        if not output.type.HasField("tensor_type"):
            output.ClearField("type")
