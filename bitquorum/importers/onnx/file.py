"""An ONNX file as a model to imitate. ONNX Runtime runs it."""

import sys
from copy import copy
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum import process
from bitquorum.data.wording import counted
from bitquorum.errors import InputError, ToolError, ToolTimeoutError
from bitquorum.importers.onnx import graph
from bitquorum.importers.onnx.inputs import OPEN, OnnxInput
from bitquorum.importers.source import Outputs, Source, several_labels
from bitquorum.record import digest

START_SECONDS, SECONDS_PER_ROW = 20, 0.005
"""A model may take this long to load, and this long for each row."""
MOST_MEMORY = 4 << 30
_OFFLINE = {"ORT_DISABLE_TELEMETRY": "1"}
"""Otherwise ONNX Runtime keeps an identifier in the home, and reports its use."""
_BATCH = 251
"""This is a prime that no layer is likely to have as a size, so that an output's axis of this size is the rows'."""


def _written(shape: tuple[int, ...] | None) -> str:
    return " x ".join("any" if size == OPEN else str(size) for size in shape or ())


class OnnxSource(Source):
    """A model with one input for the whole row, or with one for each column or run of columns."""

    def __init__(self, path: Path) -> None:
        model, self.name = graph.load(path), path.name
        self.labels, self.dropout = graph.labels(model.graph), graph.dropout(model.graph)
        self._rankings = graph.rankings(model.graph)
        graph.without_maps(model.graph)
        self._model = model.SerializeToString(deterministic=True)
        self.digest = digest(self._model, self.labels)
        if not model.graph.input or not all(each.type.tensor_type.elem_type for each in model.graph.input):
            raise InputError(f"{self.name} must take tensors of numbers or of text")
        self._inputs = [OnnxInput.of(each, model.graph) for each in model.graph.input]
        widths = [each.width for each in self._inputs]
        self.width = None if None in widths else sum(filter(None, widths))
        self.columns = tuple(each.name for each in self._inputs) if self.width == len(self._inputs) > 1 else None

    def _places(self, count: int) -> list[range]:
        """Return the columns that each input takes, in a row of `count`."""
        places, start = [], 0
        for each in self._inputs:
            places.append(range(count)[start : start + each.width if each.width else None])
            start += len(places[-1])
        return places

    def text_columns(self, count: int) -> set[int]:
        pairs = zip(self._inputs, self._places(count), strict=True)
        return {place for each, places in pairs if each.kind.kind == "O" for place in places}

    def for_rows(self, shape: tuple[int, ...]) -> Source:
        if len(self._inputs) > 1 or len(shape) < 2:
            return self
        declared, shaped = self._inputs[0], copy(self)
        both = f"{self.name} takes rows of {_written(declared.shape)}, and the data has rows of {_written(shape)}"
        if (settled := declared.for_rows(shape)) is None:
            raise InputError(f"{both}. Save x with its rows first, and its other axes as the model takes them")
        shaped._inputs, shaped.width = [settled], settled.width or self.width
        shaped.notes = () if settled.order is None else (f"{both}, so they are transposed for it",)
        return shaped

    def width_advice(self) -> str:
        if len(self._inputs) == 1:
            return ""
        each = ", ".join(f'"{each.name}" takes {counted(each.width or 0, "value")}' for each in self._inputs[:12])
        return (
            f"Of its inputs, {each}. If one is a state that it carries from row to row, export the model with that "
            "state fixed, since a core answers each row on its own"
        )

    def _arrays(self, rows: pd.DataFrame) -> list[NDArray[Any]]:
        arrays = []
        for each, places in zip(self._inputs, self._places(rows.shape[1]), strict=True):
            try:
                arrays.append(each.filled(rows.iloc[:, places.start : places.stop]))
            except ValueError as error:
                raise InputError(f'the rows do not suit the input "{each.name}" of {self.name}: {error}') from None
        return arrays

    def run(self, rows: pd.DataFrame) -> Outputs:
        batch, seconds = self._inputs[0].batch, START_SECONDS + SECONDS_PER_ROW * len(rows)
        runner = files("bitquorum.importers.onnx") / "runner.py"
        axes = ["none" if each.axis is None else str(each.axis) for each in self._inputs]
        command = [sys.executable, "-P", str(runner), str(batch or _BATCH), *axes]
        with process.scratch() as name:
            folder = Path(name)
            (folder / "model.onnx").write_bytes(self._model)
            np.savez(folder / "inputs.npz", *self._arrays(rows))
            try:
                process.run(f"Running {self.name}", command, folder, folder / "log", _OFFLINE, seconds, MOST_MEMORY)
            except ToolTimeoutError:
                raise InputError(
                    f"{self.name} had not answered {len(rows):,} rows after {seconds:.0f} s. The limit is "
                    f"{START_SECONDS} s and {1000 * SECONDS_PER_ROW:g} ms for each row"
                ) from None
            except ToolError as error:
                raise InputError(str(error)) from None
            with np.load(folder / "outputs.npz") as arrays:
                return self._sorted({int(number): values for number, values in arrays.items()})

    def _sorted(self, outputs: dict[int, NDArray[Any]]) -> Outputs:
        """Tell a label from scores. Integers of 8 or 16 bits are scores that were quantised."""
        heads, labels = [], []
        for number, values in outputs.items():
            may_be_labels = values.dtype.kind in "bU" or (values.dtype.kind == "i" and values.itemsize >= 4)
            if may_be_labels and (values.shape[1] == 1 or number in self._rankings):
                labels.append(values[:, 0])
            elif may_be_labels and (self.labels or (len(outputs) > 1 and np.isin(values, (0, 1)).all())):
                raise several_labels(self.name)
            elif values.dtype.kind != "U":
                heads.append(values.astype(np.float64))
        if not heads and not labels:
            raise several_labels(self.name)
        return Outputs(tuple(heads), labels[0] if labels else None)
