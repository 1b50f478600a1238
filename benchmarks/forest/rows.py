"""The suite's tables as words of up to 10 bits, which every side gets, and a size's scores on them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.common import BUILDS
from bitquorum.data.dataset import Dataset, load_dataset
from bitquorum.data.encoding import Rows
from bitquorum.settings import design_file
from bitquorum.settings.design import Design
from bitquorum.train import plan
from bitquorum.train.split import Split, split

SEEDS, BITS = range(3), 10
_TAIL = 0.001


def _words(train: NDArray[Any], test: NDArray[Any]) -> list[NDArray[np.int64]]:
    """Whole numbers start at 0 and keep their step, if that fits. Others fill the word, without their far tails."""
    low, high, top = train.min(), train.max(), 2**BITS - 1
    is_whole = np.all(train == train.round())
    if high - low > top or not is_whole:
        low, high = np.quantile(train, [_TAIL, 1 - _TAIL], method="nearest")
    step = 1 if is_whole and high - low <= top else (high - low) / top or 1
    return [((each.clip(low, high) - low) / step).round().astype(np.int64) for each in (train, test)]


@dataclass(frozen=True, eq=False)
class Table:
    """One table at one seed, which sets a fifth of the training rows aside."""

    design: Design
    dataset: Dataset
    parts: Split

    @property
    def classes(self) -> int:
        return len(self.dataset.schema.labels)

    @property
    def widths(self) -> list[int]:
        return [each.port.format.bits for each in self.dataset.schema.inputs]

    def scores(self, answer: Callable[[NDArray[Any]], NDArray[Any]]) -> tuple[float, float]:
        """The accuracy, or minus the RMSE, of a way to answer words: on the validation rows and on the test rows."""

        def score(rows: Rows) -> float:
            answers = answer(rows.words)
            return float(
                np.mean(answers == rows.targets) if self.classes else -np.sqrt(np.mean((answers - rows.targets) ** 2))
            )

        return score(self.parts.validation), score(self.dataset.test)


def tables(data: Path, name: str) -> list[Table]:
    """Write a table as words, and read that at each seed."""
    files = [data / "suite" / f"{name}.{part}.csv" for part in ("train", "test")]
    read = load_dataset(design_file.load(str(files[0]), {"data.test": str(files[1])})[1].data, 0)
    pairs = [_words(*columns) for columns in zip(read.train.values.T, read.test.values.T, strict=True)]
    paths = [BUILDS / "forest" / file.name for file in files]
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    for path, rows, words in zip(paths, (read.train, read.test), zip(*pairs, strict=True), strict=True):
        targets = np.array(read.schema.labels)[rows.targets] if read.schema.labels else rows.targets
        pd.DataFrame(np.transpose(words)).add_prefix("x").assign(y=targets).to_csv(path, index=False)
    formats = {f"x{k}": f"u{int(words.max()).bit_length()}" for k, (words, _) in enumerate(pairs) if words.any()}
    settings = {
        "data.test": str(paths[1]),
        "data.task": read.schema.task,
        "data.words": formats,
        "train.validation": 0.2,
    }
    found = []
    for seed in SEEDS:
        design = design_file.load(str(paths[0]), settings | {"seed": seed})[1]
        dataset = load_dataset(design.data, seed)
        found.append(
            Table(design, dataset, split(plan.usual(design, dataset.schema, 1000), dataset.schema, dataset.train))
        )
    return found


@dataclass(frozen=True, eq=False)
class Size:
    """One size of a side's series, trained at each seed. `count` packs the first seed's circuit and gives its cells."""

    name: str
    scores: list[tuple[float, float]]
    estimate: float
    count: Callable[[], int]

    @property
    def validation(self) -> float:
        return mean(validation for validation, _ in self.scores)

    @property
    def test(self) -> float:
        return mean(test for _, test in self.scores)
