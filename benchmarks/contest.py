"""The rows on which bitquorum meets a peer, and the rule that picks each side's entry.

Both sides get the same integer words, and train a series of sizes on the same fitting rows. Validation rows pick the
entries, and only then are the test rows scored.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.model_selection import StratifiedKFold, train_test_split

_FOLDS, _ALLOWANCE = 5, 0.005


class Part(NamedTuple):
    """Some rows of words, and their classes, which are numbered from 0."""

    words: NDArray[np.uint8]
    classes: NDArray[np.int64]


class Fold(NamedTuple):
    """The training rows, with a fifth of them set aside."""

    fitting: Part
    validation: Part


@dataclass(frozen=True, eq=False)
class Contest:
    """A data set whose inputs are unsigned words of `bits` bits."""

    name: str
    bits: int
    folds: list[Fold]
    test: Part


def _digits(data: Path | None) -> tuple[Part, Part]:
    words, classes = load_digits(return_X_y=True)
    train, test = train_test_split(np.arange(len(words)), test_size=0.25, random_state=0, stratify=classes)
    return Part(words[train].astype(np.uint8), classes[train]), Part(words[test].astype(np.uint8), classes[test])


def _table(path: Path) -> Part:
    cells = pd.read_csv(path, sep=r"[,\s]+", engine="python").to_numpy()
    return Part(cells[:, :-1].astype(np.uint8), np.unique(cells[:, -1], return_inverse=True)[1])


def pooled_mnist(data: Path, part: str) -> Part:
    """Return MNIST's "train" or "test" images, pooled to 14 x 14."""
    with np.load(data / "mnist" / f"{part}.npz") as rows:
        pixels = rows["x"].reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4)).round().astype(np.uint8)
        return Part(pixels.reshape(-1, 196), rows["y"].astype(np.int64))


_DATA_SETS: dict[str, tuple[Callable[..., tuple[Part, Part]], int, int]] = {
    "digits": (_digits, 5, 5),
    "pendigits": (lambda data: (_table(data / "tables/pendigits.tra"), _table(data / "tables/pendigits.tes")), 7, 2),
    "Landsat": (lambda data: (_table(data / "tables/sat.trn"), _table(data / "tables/sat.tst")), 8, 3),
    "MNIST 14 x 14": (lambda data: (pooled_mnist(data, "train"), pooled_mnist(data, "test")), 8, 1),
}
"""Each one's reader, the bits of its words, and how many folds are used. Few rows need more, for a steady mean."""
NAMES = tuple(_DATA_SETS)


def contest(name: str, data: Path | None = None) -> Contest:
    """Read a data set, and cut its training rows into folds. Only digits needs no folder of `data`."""
    read, bits, used = _DATA_SETS[name]
    train, test = read(data)
    cuts = list(StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(*train))[:used]
    folds = [Fold(*(Part(train.words[rows], train.classes[rows]) for rows in cut)) for cut in cuts]
    return Contest(name, bits, folds, test)


class Size(Protocol):
    """One size of a side's series, trained once on each fold."""

    @property
    def validation(self) -> float:
        """The mean accuracy on the folds' validation rows."""

    @property
    def estimate(self) -> float:
        """The side's own estimate of the size, which orders its series."""


AnySize = TypeVar("AnySize", bound=Size)


def common_accuracy(*sides: Sequence[Size]) -> float:
    """Return the accuracy that every entry must reach: half a point below the best of the less accurate side."""
    return min(max(each.validation for each in series) for series in sides) - _ALLOWANCE


def entry_of(series: Sequence[AnySize], accuracy: float) -> AnySize:
    """Pick the smallest size that reaches an accuracy on the validation rows."""
    return min((each for each in series if each.validation >= accuracy), key=lambda each: each.estimate)
