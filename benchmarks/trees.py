"""Taught tables beside one decision tree, boosted trees and conifer, from the same words, tools and part."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from matplotlib.figure import Figure

from benchmarks.common import IMAGES, Row
from benchmarks.contest import entry_of
from benchmarks.forest import conifer_vhdl, ours, trees
from benchmarks.forest.rows import Size, tables

_NAMES = "segment", "spambase", "shuttle", "adult", "vehicle", "winequality", "letter", "energy", "power", "california"
_FOR_CONIFER = "segment", "spambase", "energy", "power"
_PEERS = {
    "one tree": (trees.one_tree, 1.2),
    "boosted trees": (trees.boosted, 0.8),
    "conifer": (conifer_vhdl.series, 0.5),
}
"""Each peer's series, and the most that our share of its cells should be."""
_POINTS, _RMSE_SHARE = 0.003, 0.02


def _allowing(score: float) -> float:
    """Return the least accuracy, or minus the greatest RMSE, that counts as equal to this one."""
    return score - _POINTS if score > 0 else score * (1 + _RMSE_SHARE)


def _shown(score: float) -> str:
    return f"{score:.1%}" if score > 0 else f"{-score:,.0f}" if score < -1000 else f"{-score:.3g}"


def _front(series: list[Size]) -> list[Size]:
    """Return the sizes that do better on the validation rows than every smaller one."""
    front: list[Size] = []
    for size in sorted(series, key=lambda each: each.estimate):
        front += [size] if not front or size.validation > front[-1].validation else []
    return front


class Contest(NamedTuple):
    """One table's rows, and our share of each peer's cells. `fronts` has each side's cells and test scores."""

    rows: list[Row]
    shares: dict[str, float]
    fronts: dict[str, list[tuple[float, float]]]


def _curve(series: list[Size], entry: Size) -> list[tuple[float, float]]:
    """A side's estimates are scaled to meet the packed count of its entry."""
    return [(each.estimate * entry.count() / entry.estimate, each.test) for each in _front(series)]


def contest(data: Path, name: str) -> Contest:
    own_tables, found = tables(data, name), Contest([], {}, {})
    own = ours.series(own_tables)
    for peer, (series, _) in _PEERS.items():
        if peer == "conifer" and name not in _FOR_CONIFER:
            continue
        theirs = series(own_tables)
        bests = [max(side, key=lambda each: each.validation) for side in (own, theirs)]
        needed = _allowing(min(each.validation for each in bests))
        entry, other = entry_of(own, needed), entry_of(theirs, needed)
        found.shares[peer] = entry.count() / other.count()
        beside = {
            "Must reach": _shown(needed),
            "Sizes: ours; its": f"{entry.name}; {other.name}",
            "Test score": f"{_shown(entry.test)}; {_shown(other.test)}",
            "Cells": f"{entry.count():,}; {other.count():,}",
            "At any size": "; ".join(_shown(each.test) for each in bests),
        }
        found.rows.append(Row(f"{name}, {peer}", f"{found.shares[peer]:.2f}", beside=beside))
        found.fronts.update({"bitquorum": _curve(own, entry), peer: _curve(theirs, other)})
    return found


def _plot(found: dict[str, Contest]) -> None:
    figure = Figure(figsize=(12, 5), layout="constrained")
    for axes, (name, each) in zip(figure.subplots(2, 5).flat, found.items(), strict=True):
        best = max(score for front in each.fronts.values() for _, score in front)
        unit = 100 if best > 0 else -1
        for side, front in each.fronts.items():
            axes.plot([cells for cells, _ in front], [unit * score for _, score in front], ".-", label=side)
        worst, top = (best - 0.04 - (1 - best) / 3, best + 0.005) if best > 0 else (1.7 * best, 0.96 * best)
        worst = min(worst, *(max(score for _, score in front) - 0.01 for front in each.fronts.values()))
        axes.set(xscale="log", xlim=(20, 20_000), ylim=(unit * worst, unit * top))
        axes.set_title(f"{name}, {'%' if best > 0 else 'RMSE'}", fontsize="medium")
        axes.grid(alpha=0.3)
    figure.supxlabel("cells, estimated and scaled to one packed count for each side", fontsize="medium")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(IMAGES / "trees.png", dpi=90)


def measure(data: Path) -> Iterator[Row]:
    found = {}
    for name in _NAMES:
        found[name] = contest(data, name)
        yield from found[name].rows
    for peer, (_, most) in _PEERS.items():
        shares = [each.shares[peer] for each in found.values() if peer in each.shares]
        title, share = ("greatest", max(shares)) if peer == "conifer" else ("geometric mean", geometric_mean(shares))
        yield Row(f"The {title} for {peer}", f"{share:.2f}", f"{most} or less", share <= most)
    _plot(found)
