"""The program that runs an ONNX model. It is a process of its own, so that its time and its memory can be bounded.

It reads `model.onnx` and `inputs.npz` in its folder, and writes `outputs.npz`.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime


def by_row(outputs: list[Any], batch: int) -> dict[int, Any]:
    """Return the outputs that have values for each row, by their numbers and with the shape (rows, values)."""
    tensors = {number: each for number, each in enumerate(outputs) if isinstance(each, np.ndarray)}
    with_rows = {k: np.moveaxis(each, each.shape.index(batch), 0) for k, each in tensors.items() if batch in each.shape}
    # The values of all the rows may also come as one flat list.
    found = with_rows or {k: each for k, each in tensors.items() if each.size and each.size % batch == 0}
    if not found:
        shapes = ", ".join(str(each.shape) for each in tensors.values())
        raise ValueError(f"for {batch} rows its outputs have the shapes {shapes}. Export it with the rows' axis first")
    return {number: each.reshape(batch, -1) for number, each in found.items()}


def main(batch: int, axes: list[int | None]) -> None:
    """Run `batch` rows at a time, along each input's axis. The last batch is filled up with copies of its rows."""
    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # One thread gives the same sums on every machine.
    session = onnxruntime.InferenceSession(Path("model.onnx").read_bytes(), options, ["CPUExecutionProvider"])
    with np.load("inputs.npz") as arrays:
        inputs = [(each, arrays[f"arr_{k}"]) for k, each in enumerate(session.get_inputs())]
    count, batches = len(inputs[0][1]), []
    for start in range(0, count, batch):
        rows = np.arange(start, min(count, start + batch))
        given = np.resize(rows, batch)
        # An input with no axis for the batch takes its one row as it is.
        feed = {
            each.name: values[start] if axis is None else np.ascontiguousarray(np.moveaxis(values[given], 0, axis))
            for (each, values), axis in zip(inputs, axes, strict=True)
        }
        batches.append({k: each[: len(rows)] for k, each in by_row(session.run(None, feed), batch).items()})
    outputs: dict[str, Any] = {str(k): np.concatenate([each[k] for each in batches]) for k in batches[0]}
    np.savez("outputs.npz", **{k: each.astype(str) if each.dtype == object else each for k, each in outputs.items()})


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]), [None if axis == "none" else int(axis) for axis in sys.argv[2:]])
    except Exception as error:  # The runtime's errors share no base class.
        sys.exit(f"error: {error}")
