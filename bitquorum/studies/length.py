"""One budget of ticks, spent on members, on passes, or on one long run."""

from typing import Literal

import numpy as np
from scipy.stats import binomtest

from bitquorum.data import Dataset
from bitquorum.model.ensemble import Model
from bitquorum.spec import design_file
from bitquorum.spec.clocks import Clocks
from bitquorum.spec.record import Record
from bitquorum.spec.settings import Design
from bitquorum.studies.study import Study, losses, metric, quality
from bitquorum.synth.estimate import estimate
from bitquorum.train import fit, plan

Way = Literal["one run", "members", "passes"]


class Spending(Record):
    way: Way
    members: int
    passes: int
    length: int
    quality: float
    low: float
    high: float
    estimated_luts: int
    latency: int


class Length(Study):
    ticks: int
    metric: str
    rows: int
    points: tuple[Spending, ...]

    def findings(self) -> list[str]:
        return [
            f"Each line spends {self.ticks} ticks. Quality is the {self.metric} on {self.rows:,} held-out rows, and "
            "low to high is its 95% interval. Latency is in clocks."
        ]


def length(design: Design, dataset: Dataset) -> Length:
    """The budget is the design's `stream.length`. Members run side by side, so they trade area for latency."""
    base = plan.resolve(design_file.changed(design, {"stream.early_stop": 0}), dataset.schema, len(dataset.train))
    ticks, rows, targets = base.stream.length, fit.split(base, dataset.train), dataset.test.targets
    assert ticks and targets is not None
    ways: list[tuple[Way, int, int]] = [("one run", 1, 1)]
    for parts in (n for n in (2, 4, 8, 16) if ticks // n >= 4):
        ways += [("members", parts, 1), ("passes", 1, parts)]
    points, weights = [], dict[int, fit.Weights]()
    for way, members, passes in ways:
        changes = {"ensemble.members": members, "ensemble.passes": passes, "stream.length": ticks // (members * passes)}
        # A lone member has no use for a bootstrap draw, which would only hide rows from it.
        each = design_file.changed(base, changes | ({"ensemble.bootstrap": 0} if members == 1 else {}))
        if members not in weights:
            weights[members] = fit.learn(each, dataset.schema, rows.fitting)
        trained, _ = fit.assemble(each, dataset.schema, weights[members], rows)
        ensemble = trained.ensemble
        loss = losses(trained, Model(ensemble).answer(dataset.test.codes), targets)
        if trained.band:
            bounds = (loss.mean() + np.array([-1.96, 1.96]) * loss.std() / len(loss) ** 0.5).clip(0)
        else:
            bounds = binomtest(int(loss.sum()), len(loss)).proportion_ci(method="wilson")
        points.append(
            Spending(
                way=way,
                members=members,
                passes=passes,
                length=ensemble.length,
                quality=quality(trained, float(loss.mean())),
                low=quality(trained, bounds[0]),
                high=quality(trained, bounds[1]),
                estimated_luts=estimate(ensemble).luts,
                latency=Clocks.of(ensemble).latency(passes * ensemble.length),
            )
        )
    return Length(ticks=ticks, metric=metric(trained), rows=len(targets), points=tuple(points))
