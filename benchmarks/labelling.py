"""On pendigits: finding wrong answers, and labelling the least sure rows against labelling random ones."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.common import SEEDS, Row, spread
from benchmarks.tables import default_build
from bitquorum.data.dataset import Dataset, load_dataset
from bitquorum.flow.train import held_out_rows, training_rows
from bitquorum.model.ensemble import Model
from bitquorum.settings import design_file
from bitquorum.studies.confidence import confidence
from bitquorum.train.fit import fit

_FIRST, _EACH_ROUND, _ROUNDS = 100, 100, 4
_SETTINGS = {
    "data.bits": 6,
    "network.hidden": [32],
    "train.input_noise": 0.3,
    "train.steps": 1500,
    "stream.length": 256,
}


def _accuracies(dataset: Dataset, seed: int, least_sure: bool) -> Iterator[float]:
    """The public labels are revealed a round at a time."""
    pool = np.random.default_rng(seed).permutation(len(dataset.train))
    for labelled in range(_FIRST, _FIRST + _ROUNDS * _EACH_ROUND + 1, _EACH_ROUND):
        design = design_file.from_values({"seed": seed, **_SETTINGS})
        model = Model(fit(design, dataset.schema, dataset.train.take(pool[:labelled])).trained.ensemble)
        yield float(np.mean(model.answer(dataset.test.words).class_ == dataset.test.targets))
        if least_sure:
            rest = pool[labelled:]
            pool[labelled:] = rest[np.argsort(model.answer(dataset.train.words[rest]).sureness())]


def measure(data: Path) -> Iterator[Row]:
    build = default_build(data, "pendigits")
    dataset = load_dataset(design_file.seen_from(build.design, build.path).data, 0)
    for signal in confidence(build.trained, held_out_rows(build), training_rows(build)).signals:
        target = ("0.85 or more", signal.wrong_answers >= 0.85) if signal.signal == "sureness" else ()
        yield Row(
            f"AUROC of {signal.signal}: wrong answers, unseen classes",
            f"{signal.wrong_answers:.2f}, {signal.unseen_classes:.2f}",
            *target,
        )
    chosen, random = (np.array([list(_accuracies(dataset, seed, way)) for seed in SEEDS]) for way in (True, False))
    for k in range(_ROUNDS + 1):
        measured = f"{spread(chosen[:, k].tolist(), '.1%', mean)} against {spread(random[:, k].tolist(), '.1%', mean)}"
        yield Row(f"{_FIRST + k * _EACH_ROUND} labels: least sure against random", measured)
