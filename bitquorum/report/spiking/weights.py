"""What each spiking neuron has learned, as a picture."""

from math import ceil, isqrt, sqrt

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from bitquorum.circuit.schema import Schema
from bitquorum.circuit.spiking.memory import spiking_members
from bitquorum.circuit.trained import Trained
from bitquorum.report.plots.canvas import plain, png

_LEAST_SIDE, _MOST_MEMBERS, _MEMBERS_IN_A_LINE = 6, 12, 3


def _pixel_inputs(schema: Schema) -> NDArray[np.intp] | None:
    """If the columns make a square image, give each pixel the number of its input, or -1 if it has none."""
    columns = schema.pixels or [name for name in schema.columns if name not in schema.targets]
    side = isqrt(len(columns))
    if side < _LEAST_SIDE or side * side != len(columns) or any(entry.category for entry in schema.inputs):
        return None
    numbers = np.full(len(columns), -1)
    for number, entry in enumerate(schema.inputs):
        numbers[list(entry.pixels) or columns.index(entry.column)] = number
    return numbers.reshape(side, side)


def _tiled(weights: NDArray[np.float64], pixels: NDArray[np.intp]) -> NDArray[np.float64]:
    """Lay the neurons out as images in a grid, with a gap between them."""
    across, side = ceil(sqrt(len(weights))), len(pixels) + 1
    tiles = np.full((ceil(len(weights) / across) * across, side, side), np.nan)
    tiles[: len(weights), :-1, :-1] = np.where(pixels >= 0, weights[:, pixels], 0)
    return tiles.reshape(-1, across, side, side).swapaxes(1, 2).reshape(-1, across * side)


@png
def learned_weights(trained: Trained) -> Figure:
    """Draw each member's neurons in the order of their names: as images, or else as one line of weights each."""
    members, pixels = spiking_members(trained.ensemble)[:_MOST_MEMBERS], _pixel_inputs(trained.encoding)
    across = min(len(members), _MEMBERS_IN_A_LINE)
    down = ceil(len(members) / across)
    figure = Figure(figsize=(3.4 * across, 3.5 * down))
    for number, member in enumerate(members):
        axes = figure.add_subplot(down, across, number + 1)
        weights = np.array(member.weights, np.float64)[np.argsort(member.names, kind="stable")]
        shown = weights if pixels is None else _tiled(weights, pixels)
        axes.imshow(shown, cmap="Blues", vmin=0, vmax=2**member.bits - 1, aspect="auto", interpolation="nearest")
        axes.set_title(f"Member {number}")
        axes.grid(False)
        if pixels is None:
            used, firsts = np.unique(sorted(member.names), return_index=True)
            axes.set_yticks(firsts, [plain(trained.encoding.labels[name], 12) for name in used])
            axes.set(xlabel="input", ylabel="neuron")
        else:
            axes.set_axis_off()
    return figure
