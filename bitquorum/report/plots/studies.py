"""One figure for each study."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter

from bitquorum.report.plots.canvas import panels, png
from bitquorum.studies.confidence import Confidence
from bitquorum.studies.dropout import DropoutStudy
from bitquorum.studies.faults import FaultStudy
from bitquorum.studies.hoeffding import samples
from bitquorum.studies.length import Length
from bitquorum.studies.noise import KINDS, Noise


def _column(records: Any, name: str) -> list[Any]:
    return [np.nan if (value := getattr(record, name)) is None else value for record in records]


def _marked(axes: Any, values: list[int]) -> None:
    """Label a logarithmic axis at the values that were tried."""
    axes.set_xticks(values, [str(value) for value in values])
    axes.xaxis.set_minor_formatter(NullFormatter())


@png
def noise(study: Noise) -> Figure:
    figure, (by_length, by_members) = panels(2)
    lengths = sorted({point.length for point in study.variance})
    middle = lengths[-2] if len(lengths) > 1 else lengths[0]
    for kind in KINDS:
        for axes, x, points in (
            (by_length, "length", [p for p in study.variance if p.source == kind and p.members == 1]),
            (by_members, "members", [p for p in study.variance if p.source == kind and p.length == middle]),
        ):
            along, noises = np.array(_column(points, x)), np.sqrt(_column(points, "variance"))
            (line,) = axes.loglog(along, noises, "o-", label=kind)
            axes.loglog(along, noises[0] * np.sqrt(along[0] / along), ":", color=line.get_color())
            _marked(axes, along.tolist())
    by_length.set(title="One member", xlabel="ticks, L", ylabel="s.d. of a score per tick")
    by_members.set(title=f"Mean of N members, {middle} ticks", xlabel="members, N")
    by_length.plot([], [], "k:", label="1 / sqrt(N x L)")
    by_length.legend()
    return figure


@png
def dropout(study: DropoutStudy) -> Figure:
    figure, axes = panels(2 if study.network else 1, width=4.8)
    passes = _column(study.tensor, "passes")
    for name, style in (("bound", "k--"), ("worst_error", "o-"), ("median_error", "o-")):
        axes[0].loglog(passes, _column(study.tensor, name), style, label=name.replace("_error", " trial"))
    axes[0].axhline(study.epsilon, color="grey", linewidth=1, label="epsilon")
    axes[0].set(title=f"Mean of the masked tensor, rate {study.rate:g}", xlabel="passes", ylabel="largest error")
    axes[0].legend()
    if study.network:
        passes, errors = _column(study.network, "passes"), _column(study.network, "score_error")
        axes[1].loglog(passes, errors, "o-", label="measured")
        axes[1].loglog(passes, errors[0] / np.sqrt(passes), "k:", label="1 / sqrt(passes)")
        axes[1].set(title="The network's mean scores", xlabel="passes", ylabel="RMS error per tick")
        _marked(axes[1], passes)
        axes[1].legend()
    return figure


@png
def length(study: Length) -> Figure:
    figure, (quality, area, latency) = panels(3, width=3.4)
    for shift, way in ((0.97, "members"), (1.03, "passes")):
        points = [point for point in study.points if point.way in ("one run", way)]
        parts, values = [point.members * point.passes for point in points], np.array(_column(points, "quality"))
        reach = np.abs([values - _column(points, "low"), _column(points, "high") - values])
        quality.errorbar(shift * np.array(parts), values, reach, fmt="o-", capsize=2, label=f"N {way}")
        area.plot(parts, _column(points, "estimated_luts"), "o-")
        latency.plot(parts, _column(points, "latency"), "o-")
    for axes, label in ((quality, study.metric), (area, "LUTs, estimated"), (latency, "latency, clocks")):
        axes.set(xscale="log", xlabel=f"N, each of {study.ticks} / N ticks", ylabel=label)
        _marked(axes, parts)
    quality.legend()
    return figure


@png
def confidence(study: Confidence) -> Figure:
    figure, (flagging, finding) = panels(2)
    curve = study.least_sure_first
    flagging.plot(_column(curve, "flagged"), _column(curve, "accuracy_of_rest"), "-", label="least sure first")
    for rule, marker in zip(study.rules, "*osD^v<", strict=False):
        size = 11 if marker == "*" else 5
        flagging.plot(rule.flagged, _column([rule], "accuracy_of_rest"), marker, markersize=size, label=rule.rule)
    flagging.set(xlabel="rows flagged for review", ylabel="accuracy on the rest")
    for axis in (flagging.xaxis, flagging.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    flagging.legend()
    places = np.arange(len(study.signals))
    for shift, name in ((-0.2, "wrong_answers"), (0.2, "unseen_classes")):
        finding.bar(places + shift, _column(study.signals, name), 0.4, label=name.replace("_", " "))
    finding.axhline(0.5, color="k", linestyle=":", label="chance")
    finding.set_xticks(places, _column(study.signals, "signal"))
    finding.set(ylabel="AUROC", ylim=(0, 1))
    finding.legend(loc="lower right")
    return figure


@png
def faults(study: FaultStudy) -> Figure:
    figure, (flips, stuck) = panels(2)
    for name, label in (("member", "one member, on average"), ("ensemble", "ensemble")):
        flips.plot(_column(study.flipped_bits, "rate"), _column(study.flipped_bits, name), "o-", label=label)
        stuck.plot(_column(study.stuck, "stuck_members"), _column(study.stuck, name), "o-")
    flips.set(xlabel="share of stream bits flipped", ylabel=study.metric)
    flips.xaxis.set_major_formatter(PercentFormatter(1))
    stuck.set(xlabel="stuck members", xticks=_column(study.stuck, "stuck_members"))
    flips.legend()
    return figure


@png
def counts(epsilon: float, delta: float, value_range: float, outputs: int) -> Figure:
    figure, (axes,) = panels(1, width=5.5)
    count, factors = samples(epsilon, delta, value_range, outputs), np.geomspace(0.1, 10, 50)
    axes.loglog(epsilon * factors, np.ceil(count / factors**2))
    axes.plot(epsilon, count, "ko", label=f"{count:,} at epsilon {epsilon:g}")
    axes.set(title=f"delta {delta:g}, range {value_range:g}, outputs {outputs}", xlabel="epsilon", ylabel="passes")
    axes.legend()
    return figure
