"""A regression's members and bands along one input, inside the training range and beyond it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.answers import ValueAnswers
from bitquorum.circuit.schema import Schema, decode
from bitquorum.circuit.task import Classification
from bitquorum.circuit.trained import Trained
from bitquorum.circuit.words import Words
from bitquorum.data.encoding import encode
from bitquorum.errors import InputError
from bitquorum.model.ensemble import Model
from bitquorum.record import Record
from bitquorum.studies.study import Study

_POINTS = 128
Curve = tuple[float, ...]


class Widths(Record):
    """The mean widths over a region, in the target's units."""

    region: str
    p10_to_p90: float
    min_to_max: float
    calibrated_band: float | None


class Bands(Study):
    """The curves of a regression along one input."""

    along: str
    target: str
    others: dict[str, float]
    """Where the other inputs are held."""
    trained_range: tuple[float, float]
    coverage: float
    widths: tuple[Widths, ...]
    x: Curve
    curves: dict[str, Curve]
    members: tuple[Curve, ...]
    data_x: Curve
    data_y: Curve

    def tables(self) -> dict[str, Sequence[Record]]:
        return {f"Mean widths along {self.along}": self.widths}

    def findings(self) -> list[str]:
        found = [
            f"Only the calibrated band is an interval for {self.target}, and its {self.coverage:.0%} holds for rows "
            "like the training rows. The others show how far the members disagree."
        ]
        if self.others:
            found.append("The other inputs are held at their medians, so the rows need not lie on the curve.")
        return found


def _input(schema: Schema, along: str | None) -> int:
    numbers = {each.column: k for k, each in enumerate(schema.inputs) if each.is_number}
    matches = [k for name, k in numbers.items() if along is None or name.casefold() == along.strip().casefold()]
    if not matches:
        raise InputError(f"--along takes an input that is a number: {', '.join(numbers) or 'this build has none'}")
    return matches[0]


def bands(trained: Trained, words: Words, targets: NDArray[Any], along: str | None, target: str | None = None) -> Bands:
    """Sweep one input over the range of its codes. `words` and `targets` are rows to draw beside the curves.

    Of several targets, the one that `target` names is shown, or else the first.
    """
    schema, headroom = trained.encoding, trained.design.data.headroom
    if isinstance(trained.task, Classification):
        raise InputError("`study bands` is for regression. For classes, use `study confidence`")
    if target not in (None, *schema.targets):
        raise InputError(f"--target takes one of this build's targets: {', '.join(schema.targets)}")
    number = schema.targets.index(target) if target else 0
    task = trained.task.each[number]
    k = _input(schema, along)
    entry, middle = schema.inputs[k], encode([[each.fill for each in schema.inputs]], schema).words[0]
    steps = np.unique(entry.encode(entry.value_at(np.linspace(0, 1, _POINTS)), schema.bits)[0])
    swept = np.tile(np.quantile(words, 0.5, axis=0, method="lower") if len(words) else middle, (len(steps), 1))
    swept[:, k] = steps
    answers, values = ValueAnswers.of(Model(trained.ensemble).answer(swept)), decode(swept, schema)
    if len(schema.targets) > 1:
        answers, targets = answers.of_target(number), targets[:, number]
    curves, x = task.columns(answers), values[:, k]
    margin = headroom / (1 + 2 * headroom)  # This share of the codes lies beyond each end of the training range.
    least, greatest = entry.value_at(np.array([margin, 1 - margin]))
    inside = (x >= least) & (x <= greatest)
    widths = tuple(
        Widths(
            region=region,
            p10_to_p90=(curves["p90"] - curves["p10"])[where].mean(),
            min_to_max=(curves["max"] - curves["min"])[where].mean(),
            calibrated_band=None if task.factor is None else (curves["high"] - curves["low"])[where].mean(),
        )
        for region, where in (("interpolation", inside), ("extrapolation", ~inside))
        if where.any()
    )
    return Bands(
        along=entry.column,
        target=schema.targets[number],
        others={each.name: values[0, j] for j, each in enumerate(schema.inputs) if j != k},
        trained_range=(least, greatest),
        coverage=task.coverage,
        widths=widths,
        x=x.tolist(),
        curves={name: curve.tolist() for name, curve in curves.items() if not np.isnan(curve).any()},
        members=task.value(answers.score.mean(axis=1)).T.tolist(),
        data_x=decode(words, schema)[:, k].tolist(),
        data_y=targets.tolist(),
    )
