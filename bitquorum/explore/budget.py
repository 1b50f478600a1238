"""The most accurate variation of a design within a budget of cells and clocks.

Neither the held-out rows nor those that calibrate the result have a say.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from math import inf
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bitquorum import progress
from bitquorum.circuit.clocks import Clocks
from bitquorum.circuit.trained import Trained
from bitquorum.data.dataset import Dataset
from bitquorum.data.encoding import Rows
from bitquorum.errors import CheckError, InputError
from bitquorum.explore.points import Point, train_points
from bitquorum.explore.workers import Workers
from bitquorum.flow.dataset import read_dataset
from bitquorum.flow.store.build import Build
from bitquorum.flow.store.report import Budget, Candidate, Report, present
from bitquorum.flow.synth import packed
from bitquorum.fpga.families import DEVICES
from bitquorum.settings import design_file, limits
from bitquorum.settings.design import Design
from bitquorum.settings.network import LaneNetwork
from bitquorum.train import plan
from bitquorum.train.scoring.evaluate import Evaluation
from bitquorum.train.scoring.results import Validation
from bitquorum.train.split import split
from bitquorum.train.tasks.task import MOST_VALIDATION_ROWS

_ROUNDS, _CONFIRMATIONS, _LEAST_WIDTH = 3, 6, 2
_FOUND = "network.hidden", "network.fan_in", "network.lanes", "data.bits", "train.input_noise"
_MOST_WIDTH = {"lanes": 256, "table": limits.TABLES}
_SELECTION_SHARE = 0.2
_TABLE_LENGTHS = 1, 8, 32
_TABLES_PER_CELL = 0.25
"""This first guess at a budget's worth of tables is resized like any other."""
_FULL = 0.85
"""A candidate that uses this much of the budget is not resized again."""
_AIM = 0.95
"""Aiming at this share of the budget leaves room for the estimate's error."""

_Train = Callable[[list[dict[str, Any]]], list[Point]]


@dataclass(frozen=True)
class Selection:
    """Some training rows that no candidate sees.

    They come from the rows that the winner is fitted to when it is trained again on all of them. So neither its
    validation rows nor the held-out ones are among them, and the choice biases neither its calibration nor its score.
    """

    rows: Rows
    others: NDArray[np.intp]
    """The numbers of the remaining training rows, which candidates are fitted to and calibrated on."""

    @classmethod
    def of(cls, design: Design, dataset: Dataset) -> Self:
        """Set rows aside for variations of this design."""
        usual = plan.usual(design, dataset.schema, len(dataset.train))
        parts = split(usual, dataset.schema, dataset.train)
        share = min(_SELECTION_SHARE, MOST_VALIDATION_ROWS / len(parts.fitting))
        inner = split(usual.replaced(train=usual.train.replaced(validation=share)), dataset.schema, parts.fitting)
        return cls(inner.validation, np.setdiff1d(np.arange(len(dataset.train)), parts.fitted[inner.aside]))

    def score(self, trained: Trained) -> Validation:
        """Score a candidate on these rows."""
        return present(Evaluation(trained, self.rows, "Scoring a candidate").validation())


def _found(build: Build) -> dict[str, Any]:
    """Return what the trials for a build found. It holds for similar designs, and would take long to find again."""
    return {key: value for key, value in design_file.values(build.design).items() if key in _FOUND}


@dataclass(frozen=True)
class _Search:
    cells: int
    clocks: int | None
    fixed: Collection[str]

    def _resized(self, build: Build, members: int) -> dict[str, Any]:
        """Return hidden layers with which so many members should fill the budget, at most twice as wide as these."""
        hidden = build.design.network.hidden
        guess = present(build.report.estimate).cells * members / build.design.ensemble.members
        if "network.hidden" in self.fixed or _FULL * self.cells <= guess <= self.cells:
            return {}
        # About a third of a member does not shrink with its width.
        factor = min(2, max(0.25, 1 + 1.4 * (_AIM * self.cells / guess - 1)))
        most = _MOST_WIDTH[build.design.neuron]
        return {"network.hidden": [min(most, max(_LEAST_WIDTH, round(width * factor))) for width in hidden]}

    def _shortened(self, build: Build) -> dict[str, Any]:
        ensemble = build.trained.ensemble
        clocks = Clocks.of(ensemble)
        if not self.clocks or "stream.length" in self.fixed or clocks.max_latency <= self.clocks:
            return {}
        room = max(LaneNetwork.least_length, (self.clocks - clocks.latency(0)) // ensemble.passes)
        if room >= ensemble.length:
            return {}
        # A source's draws are spread evenly over a power of two of ticks, and Sobol's are less noisy in short runs.
        shorter = {"stream.length": 1 << room.bit_length() - 1}
        return shorter if "stream.source" in self.fixed else shorter | {"stream.source": "sobol"}

    def following(self, point: Point, more_members: Collection[int] = ()) -> Iterator[dict[str, Any]]:
        """Yield a variation of the point that suits the budget better, and one for each of `more_members`."""
        if point.build is None:
            return
        build, found = point.build, _found(point.build)
        if changes := self._resized(build, build.design.ensemble.members) | self._shortened(build):
            yield {**point.settings, **found, **changes}
        for members in more_members:
            changes = self._resized(build, members) | self._shortened(build)
            yield {**point.settings, **found, **changes, "ensemble.members": members}

    def is_quick_enough(self, report: Report) -> bool:
        return not self.clocks or present(report.latency).max_clocks <= self.clocks

    def admits(self, report: Report) -> bool:
        return present(report.estimate).cells <= self.cells and self.is_quick_enough(report)


def _candidate(point: Point, build: Build, selection: Selection) -> Candidate:
    report = build.report
    return Candidate(
        settings=dict(point.settings),
        estimated_cells=present(report.estimate).cells,
        estimated_luts=present(report.estimate).luts,
        clocks=present(report.latency).max_clocks,
        validation=selection.score(build.trained),
    )


def _member_counts(design: Design, fixed: Collection[str]) -> list[int]:
    members = design.ensemble.members
    return [members] if "ensemble.members" in fixed else sorted({1, 2, 3, 5, members // 4, members // 2, members} - {0})


def _with_tables(design: Design, search: _Search, lanes: list[Point]) -> list[dict[str, Any]]:
    """Return variations with table neurons, if the task is one of classes and nothing ties the design to lanes."""
    is_tied = "network.neuron" in design_file.given(design) or any(key.startswith("network.") for key in search.fixed)
    if is_tied or not any(point.build and point.build.design.data.task == "classify" for point in lanes):
        return []
    # Settings that a design file made for lanes are left open again.
    for_lanes = ("network.", "train.steps", "train.input_noise", "stream.length", "data.bits")
    opened = {key: None for key in design_file.given(design) if key.startswith(for_lanes) and key not in search.fixed}
    members = design.ensemble.members if "ensemble.members" in search.fixed else 1
    tables = min(limits.TABLES, max(_LEAST_WIDTH, round(_TABLES_PER_CELL * search.cells / members)))
    shape = opened | {"network.neuron": "table", "network.hidden": [tables], "ensemble.members": members}
    return _at_each_length([shape], search)


def _at_each_length(variations: list[dict[str, Any]], search: _Search) -> list[dict[str, Any]]:
    if "stream.length" in search.fixed:
        return variations
    lengths = [length for length in _TABLE_LENGTHS if length == 1 or length < (search.clocks or limits.LENGTH)]
    return [each | {"stream.length": length} for each in variations for length in lengths]


def _explore(design: Design, search: _Search, selection: Selection, train: _Train) -> list[Point]:
    """Train the fewest members of each kind, and then, round after round, what those results suggest."""
    fewest, *more = _member_counts(design, search.fixed)
    first = [{"ensemble.members": fewest}]
    if design.neuron == "table":
        first = _at_each_length(first, search)
    points = train(first)
    best = max(points, key=lambda point: selection.score(point.build.trained).score if point.build else -inf)
    points += train(_with_tables(design, search, points))
    latest = points
    for _ in range(_ROUNDS):
        variations: list[dict[str, Any]] = []
        for changes in (each for point in latest for each in search.following(point, more if point is best else ())):
            if changes not in [*variations, *(point.settings for point in points)]:
                variations.append(changes)
        latest = train(variations)
        points = points + latest
    return points


def within_budget(
    design: Design, cells: int | None, clocks: int | None, fixed: Collection[str], out: Path, workers: Workers
) -> tuple[Design, Budget]:
    """Vary the kind of neuron, members, width and length, but not the `fixed` settings. Candidates stay in `out`."""
    if design.is_unsupervised:
        raise InputError(
            f"{design.neuron} neurons take turns on one circuit, so a search has no size to vary. "
            "Their cells follow ensemble.members, data.features and data.bits, "
            "and their clocks network.hidden and stream.length"
        )
    search = _Search(cells or int(0.8 * DEVICES[design.fpga.part].luts), clocks, fixed)
    selection = Selection.of(*read_dataset(design))
    train = partial(train_points, design, out=out, workers=workers, overwrite=True, fixed=fixed)
    points = _explore(design, search, selection, partial(train, rows=selection.others))
    tried = [(_candidate(point, point.build, selection), point.build) for point in points if point.build]
    if not tried:
        raise InputError(str(points[0].failure))

    ranked = sorted(
        (pair for pair in tried if search.admits(pair[1].report)),
        key=lambda pair: (-pair[0].validation.score, pair[0].validation.loss),
    )
    for each, candidate in ranked[:_CONFIRMATIONS]:
        # Training on all the rows gives another circuit, and it is that one which must keep to the budget.
        settings = each.settings | _found(candidate)
        build = train([settings], out=out / "all-rows")[0].build
        if build and search.is_quick_enough(build.report) and present(packed(build).cells) <= search.cells:
            budget = Budget(
                max_luts=search.cells, max_clocks=clocks, chosen=each.settings, candidates=tuple(c for c, _ in tried)
            )
            return design_file.adapted(design, settings), budget
        progress.say(f"{each.settings} is over the budget when it is trained on all the rows and packed")
    raise CheckError(
        f"no design within the budget was found. The smallest of {len(tried)} takes an estimated "
        f"{min(present(build.report.estimate).cells for _, build in tried):,} cells, "
        f"and the quickest {min(each.clocks for each, _ in tried)} clocks. "
        "Raise the budget, or lower data.features, data.bits or network.fan_in"
    )
