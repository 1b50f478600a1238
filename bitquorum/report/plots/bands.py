"""A regression's bands, one member's wiring, and a gallery of all members."""

from math import ceil, sqrt
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bitquorum.circuit.member import Member
from bitquorum.circuit.trained import Trained
from bitquorum.model.kinds import model_of
from bitquorum.report.plots.canvas import panels, plain, png
from bitquorum.studies.bands import Bands

_POSITIVE, _NEGATIVE, _CURVE = "tab:blue", "tab:red", "tab:purple"


def _ground(axes: Any, study: Bands, size: float = 9) -> None:
    """Draw the regions and the rows."""
    low, high = study.trained_range
    axes.axvspan(low, high, color="tab:green", alpha=0.07, linewidth=0, label="interpolation")
    axes.axvspan(study.x[0], low, color="tab:orange", alpha=0.1, linewidth=0, label="extrapolation")
    axes.axvspan(high, study.x[-1], color="tab:orange", alpha=0.1, linewidth=0)
    axes.scatter(study.data_x, study.data_y, size, color="k", linewidths=0, alpha=0.6, zorder=3, label="held-out rows")
    axes.set_xlim(study.x[0], study.x[-1])


@png
def bands(study: Bands) -> Figure:
    figure, (axes,) = panels(1, width=8.4, height=4.6)
    curves = study.curves
    _ground(axes, study)
    spreads = ("min", "max", 0.15, "members: min to max"), ("p10", "p90", 0.35, "members: P10 to P90")
    for low, high, alpha, label in spreads:
        axes.fill_between(study.x, curves[low], curves[high], color=_POSITIVE, alpha=alpha, lw=0, label=label)
    axes.plot(study.x, np.transpose(study.members), color="grey", linewidth=0.4, alpha=0.4)[0].set_label("each member")
    if "low" in curves:
        label = f"calibrated {study.coverage:.0%} band"
        axes.plot(study.x, curves["low"], "--", color=_NEGATIVE, linewidth=1.2, label=label)
        axes.plot(study.x, curves["high"], "--", color=_NEGATIVE, linewidth=1.2)
    axes.plot(study.x, curves["prediction"], color="navy", linewidth=2, label="median")
    held = ", other inputs at their medians" if study.others else ""
    axes.set(
        xlabel=plain(study.along) + held, ylabel=plain(study.target), title=f"{len(study.members)} members, bit-exact"
    )
    figure.legend(loc="outside right upper")
    return figure


def _graph(axes: Any, trained: Trained, member: Member, weighted: bool) -> None:
    layers = model_of([member]).connections(0)
    spans = [range(member.inputs), *(range(weights.shape[1], sum(weights.shape)) for weights in layers)]
    random = trained.design.network.wiring == "random"
    # Columns are staggered, so that an edge which skips one does not run through a neuron.
    place = {}
    for column, span in enumerate(spans):
        shift = 0.75 if column % 2 and len(span) > 1 else 0.5
        place.update({n: (column, (j + shift) / len(span)) for j, n in enumerate(span)})
    for weights, span, before in zip(layers, spans[1:], spans, strict=False):
        edges = weights != 0
        if not weighted and not random:  # Before training, such a neuron may read all of the layer before.
            edges = np.broadcast_to(np.arange(span.start) >= before.start, weights.shape)
        for n, source in zip(*np.nonzero(edges), strict=True):
            colour, width = "grey", 0.7
            if weighted:
                colour, width = _POSITIVE if weights[n, source] > 0 else _NEGATIVE, 0.4 + 2 * abs(weights[n, source])
            axes.plot(*np.transpose([place[source], place[span[n]]]), color=colour, linewidth=width, alpha=0.75)
    size = min(160, 2000 / max(map(len, spans)))
    axes.scatter(*np.transpose(list(place.values())), size, color="white", edgecolors="k", zorder=3)
    for n, each in enumerate(trained.encoding.inputs if member.inputs <= 16 else ()):
        axes.annotate(plain(each.name, 14), place[n], (-10, 0), textcoords="offset points", ha="right", va="center")
    for n, target in zip(spans[-1], trained.encoding.targets, strict=True):
        axes.annotate(plain(target, 14), place[n], (10, 0), textcoords="offset points", va="center")
    axes.set_axis_off()


@png
def member(study: Bands, trained: Trained, number: int) -> Figure:
    figure, (before, after, fit) = panels(3, width=3.9)
    _graph(before, trained, trained.ensemble.members[number], weighted=False)
    _graph(after, trained, trained.ensemble.members[number], weighted=True)
    before.set_title("Wiring before training")
    after.set_title("Weights: blue above 0, red below")
    _ground(fit, study)
    fit.plot(study.x, study.members[number], color=_CURVE)
    fit.set(title=f"Member {number}'s own fit", xlabel=plain(study.along), ylabel=plain(study.target))
    return figure


@png
def gallery(study: Bands) -> Figure:
    columns = ceil(sqrt(len(study.members)))
    rows, side = ceil(len(study.members) / columns), max(1.0, 7 / columns)
    figure = Figure(figsize=(columns * side, 0.75 * rows * side))
    values = [*study.curves["min"], *study.curves["max"], *study.data_y]
    for number, curve in enumerate(study.members):
        axes = figure.add_subplot(rows, columns, number + 1, xticks=[], yticks=[], ylim=(min(values), max(values)))
        _ground(axes, study, size=1.5)
        axes.plot(study.x, curve, color=_CURVE, linewidth=1.2, zorder=4)
        axes.text(0.5, 0.95, str(number), transform=axes.transAxes, ha="center", va="top", fontsize=7)
    return figure
