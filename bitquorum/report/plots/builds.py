"""Figures of a build: its quality, its area, the bits inside a member, and its place in a sweep."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bitquorum.model.streams import Streams
from bitquorum.report.plots.canvas import panels, plain, png

_WIDTH, _HEIGHT = 4.8, 3.1
_MOST_TICKS, _MOST_NAMES = 256, 12


def _quality_axis(axes: Any, metric: str) -> None:
    axes.set_ylabel(metric)
    if metric == "accuracy":
        axes.yaxis.set_major_formatter(PercentFormatter(1))


@png
def by_member(members: Sequence[float], ensemble: float, ideal: float, metric: str) -> Figure:
    figure, (axes,) = panels(1, _WIDTH, _HEIGHT)
    axes.plot(members, "o", label="each member")
    axes.axhline(ensemble, color="tab:green", label="ensemble")
    axes.axhline(ideal, color="k", linestyle=":", label="exact arithmetic")
    axes.set(xlabel="member", xlim=(-0.5, len(members) - 0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _quality_axis(axes, metric)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


@png
def by_ticks(qualities: Mapping[int, float], metric: str) -> Figure:
    figure, (axes,) = panels(1, _WIDTH, _HEIGHT)
    axes.semilogx(list(qualities), list(qualities.values()), "o-", base=2)
    axes.set_xlabel("ticks, if every pass were cut there")
    axes.xaxis.set_major_formatter("{x:g}")
    _quality_axis(axes, metric)
    return figure


@png
def by_block(amounts: Mapping[str, float], title: str) -> Figure:
    figure, (axes,) = panels(1, _WIDTH, 2.2)
    axes.bar_label(axes.barh(list(amounts), list(amounts.values())), fmt="{:,.0f}", padding=3)
    axes.set(xlabel=title, xlim=(0, 1.18 * max(amounts.values())))
    axes.invert_yaxis()
    return figure


@png
def by_column(importance: Mapping[str, float], metric: str) -> Figure:
    """Draw the columns that matter most, which come first."""
    figure, (axes,) = panels(1, _WIDTH, _HEIGHT)
    shown = list(importance)[:_MOST_NAMES]
    axes.barh(range(len(shown)), [importance[name] for name in shown], tick_label=[plain(name, 24) for name in shown])
    axes.set_xlabel(f"{metric} {'lost' if metric == 'accuracy' else 'gained'} when it is shuffled")
    if metric == "accuracy":
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    return figure


@png
def front(table: pd.DataFrame, quality: str, cost: str, title: str) -> Figure:
    """Quality against one cost. Points on the front are numbered by their line in the table."""
    figure, (axes,) = panels(1, _WIDTH, 3.6)
    sound = table[table["failure"] == ""].dropna(subset=[quality, cost])
    for on_front, colour, label in ((False, "lightgrey", "beaten by another"), (True, "tab:blue", "Pareto front")):
        points = sound[sound["pareto"] == on_front]
        axes.scatter(points[cost].astype(float), points[quality], 28, colour, label=label)
    for number, x, y in sound.loc[sound["pareto"].eq(True), [cost, quality]].itertuples():
        axes.annotate(str(number + 1), (x, y), (4, 4), textcoords="offset points", fontsize=8)
    axes.set_xlabel(title)
    _quality_axis(axes, quality if quality == "accuracy" else "RMSE")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def stream_figure(streams: Streams, outputs: Sequence[str]) -> Figure:
    """Draw each group of streams with a dark mark for a 1, above the running scores. Long passes are cut short."""
    groups = {"inputs": streams.inputs} | {f"layer {k}": bits for k, bits in enumerate(streams.layers, start=1)}
    figure = Figure(figsize=(9, 1.9 * (len(groups) + 1)), layout="constrained")
    *rasters, running = figure.subplots(len(groups) + 1, sharex=True)
    for axes, (name, bits) in zip(rasters, groups.items(), strict=True):
        axes.imshow(bits[:, :_MOST_TICKS], cmap="Greys", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
        axes.set_ylabel(name)
    scores = streams.counts[:, :_MOST_TICKS].cumsum(axis=1)
    for rank, output in enumerate(np.argsort(-scores[:, -1], kind="stable")):
        # A label that starts with an underscore would be left out of the legend.
        label = f" {plain(outputs[output])}" if rank < _MOST_NAMES else None
        running.plot(scores[output], ".-", markersize=2, label=label)
    running.set(xlabel="tick", ylabel="score")
    running.legend(fontsize="small", ncols=4, loc="upper left")
    return figure
