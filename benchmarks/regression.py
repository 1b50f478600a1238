"""Public regression tables with default settings, beside scikit-learn, over ten splits."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import Row, over_seeds, spread
from bitquorum.data.dataset import load_dataset
from bitquorum.flow.store.build import Build
from bitquorum.settings import design_file

TABLES = {"concrete": ("concrete.txt", {}), "auto-mpg": ("auto-mpg.data", {"data.target": "mpg"})}
PEERS = {"default tolerance": {}, "tolerance 1e-6": {"tol": 1e-6, "n_iter_no_change": 50}}


def _peer_rmse(build: Build, options: dict[str, float]) -> float:
    rows = load_dataset(design_file.seen_from(build.design, build.path).data, build.design.seed)
    network = make_pipeline(
        StandardScaler(), MLPRegressor(hidden_layer_sizes=(64,), max_iter=20_000, random_state=0, **options)
    )
    peer = TransformedTargetRegressor(network, transformer=StandardScaler()).fit(rows.train.values, rows.train.targets)
    return float(np.sqrt(np.mean((peer.predict(rows.test.values) - rows.test.targets) ** 2)))


def measure(data: Path) -> Iterator[Row]:
    for name, (file, changes) in TABLES.items():
        builds = over_seeds(name, data / "tables" / file, changes, range(10))
        ours, covered = ([getattr(build.report.error, key) for build in builds] for key in ("rmse", "coverage"))
        theirs = {title: [_peer_rmse(build, options) for build in builds] for title, options in PEERS.items()}
        best = min(map(mean, theirs.values()))
        yield Row(
            f"{name}: RMSE, bit-exact",
            spread(ours, ".2f", mean),
            "within 15% of the better below",
            mean(ours) <= 1.15 * best,
        )
        for title, errors in theirs.items():
            yield Row(f"{name}: `MLPRegressor`, {title}", spread(errors, ".2f", mean))
        yield Row(
            f"{name}: rows in the 80% band", spread(covered, ".1%", mean), "76% to 86%", 0.76 <= mean(covered) <= 0.86
        )
