"""Quality as stream bits flip, and as whole members get stuck."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum import progress
from bitquorum.circuit.answers import Answers, ClassAnswers
from bitquorum.circuit.trained import Trained
from bitquorum.circuit.words import Words
from bitquorum.errors import InputError
from bitquorum.model.ensemble import Faults, Model
from bitquorum.model.member import Disturbance
from bitquorum.record import Record
from bitquorum.studies.study import Study, affordable_rows

RATES = (0.001, 0.01, 0.02, 0.05, 0.1, 0.2)
_TRIALS = 5


class Flips(Record):
    """The quality at one rate of flipped bits."""

    rate: float
    member: float
    """The mean over members."""
    ensemble: float


class Stuck(Record):
    """The quality with this many members stuck."""

    stuck_members: int
    member: float
    ensemble: float
    kept: float | None
    """Of the rows on which all the other members agree, the share that gets their answer."""


class FaultStudy(Study):
    """The quality under each kind of fault."""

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
    """Return a disturbance that flips this share of the bits."""

    def disturb(bits: NDArray[np.int8]) -> NDArray[np.int8]:
        flipped = bits.flatten()
        flipped[rng.choice(bits.size, rng.binomial(bits.size, rate), replace=False, shuffle=False)] ^= 1
        return flipped.reshape(bits.shape)

    return disturb


def _qualities(trained: Trained, trials: Sequence[Answers], targets: NDArray[Any]) -> dict[str, float]:
    task = trained.task
    alone = np.mean([task.member_outcomes(each, targets) for each in trials])
    together = np.mean([task.outcomes(each, targets) for each in trials])
    return {"member": task.quality(float(alone)), "ensemble": task.quality(float(together))}


def _kept(trials: Sequence[Answers], stuck: Sequence[Sequence[int]]) -> float | None:
    """Return `Stuck.kept`. It is None where members cast no votes, or where the sound ones never agree."""
    kept: list[bool] = []
    for answers, members in zip(trials, stuck, strict=True):
        if isinstance(answers, ClassAnswers) and len(members) < answers.choice.shape[2]:
            sound = np.delete(answers.choice, members, axis=2).reshape(len(answers), -1)
            kept.extend((answers.class_ == sound[:, 0])[np.ptp(sound, axis=1) == 0])
    return float(np.mean(kept)) if kept else None


def faults(trained: Trained, words: Words, targets: NDArray[Any], rates: Sequence[float] = RATES) -> FaultStudy:
    """Run held-out rows at each rate of flips, and with up to a majority of the members stuck."""
    if not all(0 <= rate <= 1 for rate in rates):
        raise InputError("a rate of flips is between 0 and 1")
    ensemble, rng, rows = trained.ensemble, np.random.default_rng(0), affordable_rows(trained, len(words))
    words, targets, members = words[:rows], targets[:rows], len(ensemble.members)
    counts = np.unique(np.linspace(0, min(members, members // 2 + 1), 5).round().astype(int)).tolist()
    flips, stuck = [], []
    with progress.task("Running with faults", len(rates) + 1 + len(counts)) as advance:
        for rate in sorted({0, *rates}):
            answers = Model(ensemble, Faults(flipping(rate, rng))).answer(words)
            flips.append(Flips(rate=rate, **_qualities(trained, [answers], targets)))
            advance()
        for count in counts:
            chosen = [rng.permutation(members)[:count].tolist() for _ in range(_TRIALS if count else 1)]
            broken = [Faults(stuck=dict.fromkeys(each, int(rng.integers(ensemble.outputs)))) for each in chosen]
            trials = [Model(ensemble, each).answer(words) for each in broken]
            stuck.append(Stuck(stuck_members=count, kept=_kept(trials, chosen), **_qualities(trained, trials, targets)))
            advance()
    return FaultStudy(metric=trained.task.metric, rows=rows, flipped_bits=tuple(flips), stuck=tuple(stuck))
