"""Trains the peer: networks by HGQ2, which learns the width of every weight and value, traced by alkaid.

The penalty on their size rises through a run, and the network is kept at the end of each cosine cycle. So one run gives
a series from large and accurate to small, and no row chooses among them.
"""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean

os.environ["KERAS_BACKEND"] = "jax"

import keras
import numpy as np
from alkaid.converter import trace_model
from alkaid.trace import HWConfig, trace
from alkaid.types import CombLogic
from hgq.config import LayerConfigScope, QuantizerConfig, QuantizerConfigScope
from hgq.constraints import MinMax
from hgq.layers import QDense, QDenseT, QEinsumDenseBatchnorm
from hgq.utils import trace_minmax
from hgq.utils.sugar import BetaScheduler
from numpy.typing import NDArray
from sklearn.neural_network import MLPClassifier

from benchmarks import binary
from benchmarks.common import BUILDS, PLACER_SEEDS
from benchmarks.contest import Contest, Part
from bitquorum.record import digest

_BATCH = 128
_KEPT = BUILDS / "peer"


@dataclass(frozen=True)
class Recipe:
    """How the peer is trained on one data set."""

    hidden: tuple[int, ...]
    first_bits: int
    """Training starts from this many of each word's upper bits."""
    noise: float
    """Each input gets Gaussian noise of this share of the greatest word that occurs."""
    betas: tuple[float, ...]
    """The penalty on HGQ2's estimate of the size, in each cycle."""
    steps: int
    """The steps of one cycle."""
    tables: bool = False
    """The layers are HGQ2's lookup tables, in place of sums of products."""
    rate: float = 0.02


RECIPES = {
    "digits": Recipe((20,), 5, 0.12, (1e-5, 2e-5, 4e-5, 6e-5, 9e-5, 1.3e-4, 2e-4, 3e-4, 4e-4), 6000, rate=0.01),
    "pendigits": Recipe((12,), 5, 0.06, (1e-5, 2e-5, 3e-5, 4.5e-5, 6e-5, 9e-5, 1.3e-4, 2e-4), 3000, tables=True),
    "Landsat": Recipe((8,), 6, 0.014, (1e-6, 3e-6, 6e-6, 1e-5, 2e-5, 4e-5, 7e-5), 3000, tables=True),
    "MNIST 14 x 14": Recipe((64,), 3, 0.08, (1e-6, 3e-6, 6e-6, 1e-5, 1.5e-5, 2e-5, 3e-5, 4e-5, 5e-5), 6000),
}


def _network(recipe: Recipe, inputs: int, bits: int, classes: int) -> keras.Model:
    # An input's upper bits are all kept, and training finds how many of the lower ones to drop.
    first = QuantizerConfig(
        "kif", "datalane", k0=False, i0=0, f0=recipe.first_bits, fc=MinMax(-2, bits), round_mode="TRN"
    )
    with (
        QuantizerConfigScope(place="weight", b0=4, i0=0, overflow_mode="SAT_SYM"),
        QuantizerConfigScope(place="bias", b0=6),
        QuantizerConfigScope(place="datalane", f0=2, round_mode="TRN"),
        QuantizerConfigScope(place="table", homogeneous_axis=(0,), heterogeneous_axis=None, b0=4, i0=0),
        LayerConfigScope(enable_ebops=True, beta0=0),
    ):
        layers = []
        for k, width in enumerate(recipe.hidden):
            given = None if k else first
            if recipe.tables:
                layers.append(QDenseT(width, batch_norm=True, iq_conf=given, table_idxs=4))
            else:
                layers.append(QEinsumDenseBatchnorm("bc,cC->bC", width, "relu", bias_axes="C", iq_conf=given))
        layers.append(QDenseT(classes, table_idxs=4) if recipe.tables else QDense(classes))
        return keras.Sequential([keras.Input((inputs,)), *layers])


def _noisy(
    values: NDArray, labels: NDArray, count: int, noise: float, random: np.random.Generator
) -> tuple[NDArray, NDArray]:
    rows = random.integers(len(values), size=count)
    drawn = values[rows] + noise * values.max() * random.standard_normal((count, values.shape[1]), np.float32)
    return drawn.clip(0, values.max()), labels[rows]


def _circuits(recipe: Recipe, fitting: Part, bits: int, seed: int) -> Iterator[CombLogic]:
    """Train on words of this many bits, and yield the circuit after each cycle. It reads them as fractions."""
    keras.utils.set_random_seed(seed)
    values, labels = (fitting.words / 2**bits).astype(np.float32), fitting.classes
    random, classes = np.random.default_rng(seed), int(labels.max()) + 1
    teacher = MLPClassifier((256,), batch_size=_BATCH, learning_rate_init=0.003, random_state=seed)
    for _ in range(4):
        rows, truth = _noisy(values, labels, recipe.steps * _BATCH // 2, recipe.noise, random)
        teacher.partial_fit(rows, truth, classes=np.arange(classes))

    network = _network(recipe, values.shape[1], bits, classes)
    rate = keras.optimizers.schedules.CosineDecayRestarts(recipe.rate, recipe.steps, t_mul=1, alpha=1e-3)
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    network.compile(keras.optimizers.Adam(rate), loss, steps_per_execution=50)
    for beta in recipe.betas:
        rows, truth = _noisy(values, labels, recipe.steps * _BATCH, recipe.noise, random)
        targets = (teacher.predict_proba(rows) + np.eye(classes)[truth]) / 2
        penalty = BetaScheduler(lambda _, beta=beta: beta)
        network.fit(rows, targets, batch_size=_BATCH, shuffle=False, callbacks=[penalty], verbose=0)
        trace_minmax(network, np.concatenate([values, rows[:10_000]]), batch_size=4096)
        yield trace(*trace_model(network, HWConfig(1, -1, -1)), keep_dead_inputs=True)


def _kept_circuits(contest: Contest, number: int) -> list[Path]:
    """Return the files of the circuits of one fold, which are trained unless they are there."""
    recipe, fitting = RECIPES[contest.name], contest.folds[number].fitting
    name = digest(asdict(recipe), fitting.words.tobytes(), number)[:16]
    paths = [_KEPT / f"{name}-{cycle}.json" for cycle in range(len(recipe.betas))]
    if not paths[-1].exists():
        _KEPT.mkdir(parents=True, exist_ok=True)
        for path, logic in zip(paths, _circuits(recipe, fitting, contest.bits, number), strict=True):
            logic.save(path)
    return paths


@dataclass(frozen=True)
class Cycle:
    """The peer after one cycle of its training, with a circuit for each fold."""

    contest: Contest
    paths: tuple[Path, ...]

    @cached_property
    def circuits(self) -> list[CombLogic]:
        return [CombLogic.load(path) for path in self.paths]

    def _accuracy(self, parts: list[Part]) -> float:
        pairs = zip(self.circuits, parts, strict=True)
        right = (logic.predict(words / 2**self.contest.bits).argmax(axis=1) == truth for logic, (words, truth) in pairs)
        return mean(float(each.mean()) for each in right)

    @cached_property
    def validation(self) -> float:
        return self._accuracy([fold.validation for fold in self.contest.folds])

    @property
    def test(self) -> float:
        return self._accuracy([self.contest.test] * len(self.paths))

    @property
    def estimate(self) -> float:
        return mean(each.cost for each in self.circuits)

    def routed(self, seeds: Sequence[int] = PLACER_SEEDS) -> binary.Routed:
        """Route the first fold's circuit, unless that has been done."""
        kept = self.paths[0].with_suffix(f".routed-{len(seeds)}")
        if not kept.exists():
            kept.write_text(json.dumps(asdict(binary.route(self.circuits[0], seeds))))
        return binary.Routed(**json.loads(kept.read_text()))


def series(contest: Contest) -> list[Cycle]:
    """Return the peer's series, from the largest network to the smallest."""
    by_fold = [_kept_circuits(contest, number) for number in range(len(contest.folds))]
    return [Cycle(contest, paths) for paths in zip(*by_fold, strict=True)]
