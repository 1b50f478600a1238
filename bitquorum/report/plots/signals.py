"""Figures of a core for signals: a recording with its answers, and what the core reads."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bitquorum.circuit.schema import decode
from bitquorum.circuit.signal.path import SignalPath
from bitquorum.circuit.signal.windows import Windows
from bitquorum.circuit.trained import Trained
from bitquorum.model.ensemble import Model
from bitquorum.report.plots.canvas import panels, plain, png

_MOST_SAMPLES, _LEAST_WINDOWS, _MOST_POINTS, _MOST_CHANNELS, _MOST_BANDS = 30_000, 24, 3000, 6, 48


def _shown(kept: Windows, path: SignalPath) -> tuple[Windows, np.ndarray]:
    """Return the start of a long recording or, end to end, a spread of short ones, with the number of each."""
    most, lengths = max(_MOST_SAMPLES // 2, _LEAST_WINDOWS * path.stride + path.window), np.diff(kept.starts)
    count = int(np.clip(_LEAST_WINDOWS // max(1, path.answers_to(int(np.median(lengths)))), 1, len(lengths)))
    numbers = np.unique(np.linspace(0, len(lengths) - 1, count).round().astype(int))
    pieces = [kept.recording(number)[:most] for number in numbers]
    starts = np.cumsum([0, *map(len, pieces)])
    return Windows.all_of(np.concatenate(pieces), starts, path.window, path.stride), numbers


@png
def recording(trained: Trained, kept: Windows, targets: np.ndarray) -> Figure:
    """Draw the channels above the answers. An answer stands at its window's last sample."""
    path, schema, rate = SignalPath.of(trained.ensemble.signal), trained.encoding, trained.design.signal.rate_hz
    windows, numbers = _shown(kept, path)
    columns = trained.task.columns(Model(trained.ensemble).answer(windows))
    figure, scale = Figure(figsize=(9.6, 5)), 1 / (rate or 1)
    above, below = figure.subplots(2, sharex=True)
    values = decode(windows.samples, schema)
    step = 1 + len(values) // _MOST_POINTS
    for number in trained.ensemble.inputs_read[:_MOST_CHANNELS]:
        # Each point stands for several samples, so their least and greatest are drawn.
        blocks = values[: len(values) // step * step, number].reshape(-1, step)
        extremes, times = np.c_[blocks.min(axis=1), blocks.max(axis=1)], np.arange(len(blocks)).repeat(2) * step * scale
        above.plot(times, extremes.ravel(), linewidth=0.5, label=f" {plain(schema.inputs[number].column)}")
    for start in windows.starts[1:-1]:
        above.axvline(start * scale, color="k", linewidth=0.5)
    above.legend(loc="upper right", ncols=_MOST_CHANNELS)

    is_shown = np.isin(kept.recordings, numbers)
    places = np.searchsorted(numbers, kept.recordings[is_shown])
    true_ends, truth = windows.starts[places] + kept.ends[is_shown], targets[is_shown].reshape(is_shown.sum(), -1)[:, 0]
    is_in_view, times = true_ends <= windows.starts[places + 1], windows.stops * scale
    if schema.targets:
        below.plot(true_ends[is_in_view] * scale, truth[is_in_view], "s", color="lightgrey", markersize=8, label="true")
    if schema.labels:
        answers, is_flagged = (
            pd.Index(schema.labels).get_indexer(pd.Index(columns["prediction"])),
            columns["review"] == 1,
        )
        below.plot(times[~is_flagged], answers[~is_flagged], ".", label="answer")
        below.plot(times[is_flagged], answers[is_flagged], "x", color="tab:red", label="flagged answer")
        below.set_yticks(range(len(schema.labels)), [plain(label, 20) for label in schema.labels])
    else:
        prefix = f"{schema.targets[0]}." if len(schema.targets) > 1 else ""
        below.vlines(times, columns[f"{prefix}low"], columns[f"{prefix}high"], alpha=0.3, label="band")
        below.plot(times, columns[f"{prefix}prediction"], ".", label="answer")
        below.set_ylabel(plain(schema.targets[0]))
    below.set_xlabel("seconds" if rate else "samples")
    figure.legend(*below.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


@png
def taps(bands: pd.DataFrame) -> Figure:
    """Draw the taps of each band that is read, in its channel's colour."""
    bands = bands[bands["Taps"].rank(method="first", ascending=False) <= _MOST_BANDS]
    figure, (axes,) = panels(1, 7, 0.8 + 0.19 * len(bands))
    axes.barh(range(len(bands)), bands["Taps"], color=[f"C{number}" for number in bands["Channel"].factorize()[0]])
    axes.set_yticks(range(len(bands)), [plain(name, 70) for name in bands["Band"]], fontsize="small")
    axes.set(xlabel="taps", ylim=(len(bands) - 0.5, -0.5))
    return figure
