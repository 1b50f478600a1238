"""Public tables with default settings, beside scikit-learn."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import Row, built
from bitquorum.data.dataset import load_dataset
from bitquorum.flow.cosim import cosim
from bitquorum.flow.store.build import Build
from bitquorum.settings import design_file

FILES = {"pendigits": ("pendigits.tra", "pendigits.tes"), "Landsat": ("sat.trn", "sat.tst")}


def default_build(data: Path, name: str, suffix: str = "", settings: Mapping[str, Any] | None = None) -> Build:
    train, test = (data / "tables" / file for file in FILES[name])
    return built(name.lower() + suffix, train, {"data.test": str(test), "data.header": True, **(settings or {})})


def measure(data: Path) -> Iterator[Row]:
    for name in FILES:
        build = default_build(data, name)
        rows = load_dataset(design_file.seen_from(build.design, build.path).data, 0)
        peer = make_pipeline(StandardScaler(), MLPClassifier((64,), max_iter=2000, random_state=0))
        theirs = peer.fit(rows.train.values, rows.train.targets).score(rows.test.values, rows.test.targets)
        ours, checked = build.report.accuracy.test, cosim(build, len(rows.test))
        yield Row(
            f"{name}: accuracy, bit-exact", f"{ours:.2%}", "within 1.5 points of the next", ours >= theirs - 0.015
        )
        yield Row(f"{name}: `MLPClassifier`, 64 hidden units", f"{theirs:.2%}")
        quality = build.report.accuracy
        caught = 1 - (1 - quality.unflagged) * (1 - quality.review) / (1 - quality.test)
        flag = Row(f"{name}: rows flagged, and wrong answers caught", f"{quality.review:.1%}, {caught:.0%}")
        if name == "pendigits":
            flag = replace(flag, target="8% at most, 65% or more", met=quality.review <= 0.08 and caught >= 0.65)
        yield flag
        yield Row(
            f"{name}: mismatches in {checked.samples:,} rows", str(checked.mismatches), "0", not checked.mismatches
        )
