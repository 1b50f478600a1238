"""Quality as stream bits flip, and as whole members get stuck."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum import progress
from bitquorum.errors import InputError
from bitquorum.model.ensemble import Faults, Model
from bitquorum.model.member import Disturbance
from bitquorum.spec.record import Record
from bitquorum.spec.trained import Trained
from bitquorum.spec.words import Answers
from bitquorum.studies.study import Study, affordable_rows, losses, metric, quality

RATES = (0.001, 0.01, 0.02, 0.05, 0.1, 0.2)
_TRIALS = 5


class Flips(Record):
    rate: float
    member: float
    """The mean over members."""
    ensemble: float


class Stuck(Record):
    stuck_members: int
    member: float
    ensemble: float
    kept: float | None
    """Of the rows on which all the other members agree, the share that gets their answer."""


class FaultStudy(Study):
    metric: str
    rows: int
    flipped_bits: tuple[Flips, ...]
    stuck: tuple[Stuck, ...]

    def findings(self) -> list[str]:
        return [
            f"The figures are the {self.metric} on {self.rows:,} held-out rows. Flips hit input and hidden streams. "
            "Stuck members all give one class their top score. The sources and the voter stay sound."
        ]


def flipping(rate: float, rng: np.random.Generator) -> Disturbance:
    def disturb(bits: NDArray[np.int8]) -> NDArray[np.int8]:
        flipped = bits.flatten()
        flipped[rng.choice(bits.size, rng.binomial(bits.size, rate), replace=False, shuffle=False)] ^= 1
        return flipped.reshape(bits.shape)

    return disturb


def _qualities(trained: Trained, trials: Sequence[Answers], targets: NDArray[Any]) -> dict[str, float]:
    column, band = targets[:, None, None], trained.band
    alone = [
        (band.offset + band.scale * each["score"] - column) ** 2 if band else each["choice"] == column
        for each in trials
    ]
    together = np.mean([losses(trained, each, targets) for each in trials])
    return {"member": quality(trained, float(np.mean(alone))), "ensemble": quality(trained, float(together))}


def _kept(answers: Answers, stuck: Sequence[int]) -> NDArray[np.bool_]:
    sound = np.delete(answers["choice"], stuck, axis=2).reshape(len(answers["class"]), -1)
    kept: NDArray[np.bool_] = (answers["class"] == sound[:, 0])[np.ptp(sound, axis=1) == 0]
    return kept


def faults(
    trained: Trained, codes: NDArray[np.uint16], targets: NDArray[Any], rates: Sequence[float] = RATES
) -> FaultStudy:
    if not all(0 <= rate <= 1 for rate in rates):
        raise InputError("a rate of flips is between 0 and 1")
    ensemble, rng, rows = trained.ensemble, np.random.default_rng(0), affordable_rows(trained, len(codes))
    codes, targets, members = codes[:rows], targets[:rows], len(ensemble.members)
    counts = np.unique(np.linspace(0, min(members, members // 2 + 1), 5).round().astype(int)).tolist()
    flips, stuck = [], []
    with progress.task("Running with faults", len(rates) + 1 + len(counts)) as advance:
        for rate in sorted({0, *rates}):
            answers = Model(ensemble, Faults(flipping(rate, rng))).answer(codes)
            flips.append(Flips(rate=rate, **_qualities(trained, [answers], targets)))
            advance()
        for count in counts:
            chosen = [rng.permutation(members)[:count].tolist() for _ in range(_TRIALS if count else 1)]
            broken = [Faults(stuck=dict.fromkeys(each, int(rng.integers(ensemble.outputs)))) for each in chosen]
            trials, kept = [Model(ensemble, each).answer(codes) for each in broken], None
            if not trained.band and count < members:
                agreed = np.concatenate([_kept(*pair) for pair in zip(trials, chosen, strict=True)])
                kept = agreed.mean() if len(agreed) else None
            stuck.append(Stuck(stuck_members=count, kept=kept, **_qualities(trained, trials, targets)))
            advance()
    return FaultStudy(metric=metric(trained), rows=rows, flipped_bits=tuple(flips), stuck=tuple(stuck))
