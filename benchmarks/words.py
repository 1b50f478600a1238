"""What lanes lose, and what their encoders cost, when the core makes the codes in place of the host."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, mean, median

from benchmarks.common import Row
from benchmarks.suite import CLASSES, MOST_RMSE, SEEDS, run
from bitquorum.flow.store.report import Report

_SMALL, _MORE_SEEDS = ("vehicle", "glass", "titanic", "energy", "yacht"), range(12)
"""On these tables one seed's score differs from another's by far more than the loss that is to be measured."""


def _reports(data: Path, name: str, encode: str) -> list[Report]:
    seeds = _MORE_SEEDS if name in _SMALL else SEEDS
    return [run(data, name, seed, {"network.neuron": "lanes", "data.encode": encode}).report for seed in seeds]


def measure(data: Path) -> Iterator[Row]:
    scores, cells = {}, {}
    for name in (*CLASSES, *MOST_RMSE):
        sides = [_reports(data, name, encode) for encode in ("core", "host")]
        scores[name] = [mean(each.quality.value for each in reports) for reports in sides]
        cells[name] = [mean(each.estimate.cells for each in reports) for reports in sides]
        style = ".1%" if name in CLASSES else ",.0f" if scores[name][0] > 1000 else ".3f"
        beside = {
            "From codes": f"{scores[name][1]:{style}}",
            "Estimated cells": f"{cells[name][0]:,.0f}",
            "Front end's LUTs": f"{mean(each.estimate.blocks['front end'] for each in sides[0]):,.0f}",
            "Cells from codes": f"{cells[name][1]:,.0f}",
        }
        yield Row(name if name in CLASSES else f"{name}, RMSE", f"{scores[name][0]:{style}}", beside=beside)
    lost = 100 * mean(scores[name][1] - scores[name][0] for name in CLASSES)
    yield Row("Points lost, on average", f"{lost:.2f}", "0.3", lost <= 0.3)
    added = geometric_mean(scores[name][0] / scores[name][1] for name in MOST_RMSE) - 1
    yield Row("RMSE added, on average", f"{added:.1%}", "3%", added <= 0.03)
    from_words, from_codes = (median(each) for each in zip(*cells.values(), strict=True))
    yield Row("Added to the median cells", f"{from_words / from_codes - 1:.0%}", "25%", from_words <= 1.25 * from_codes)
