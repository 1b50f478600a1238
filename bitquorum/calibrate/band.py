"""The calibration of a band."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.calibrate.rank import conformal_rank, rows_needed
from bitquorum.circuit.answers import ValueAnswers
from bitquorum.circuit.task import Regression, Units
from bitquorum.errors import InputError


def conformal_band(
    units: Units, fitted: ValueAnswers, answers: ValueAnswers, targets: NDArray[np.float64], coverage: float
) -> Regression:
    """Set the split conformal band on `answers` and `targets`. `units` are those of a whole score.

    The band is measured in the members' disagreement plus a floor, which keeps it open where they happen to agree.
    The floor comes from `fitted`, the answers to training rows, so that the calibration rows set only the factor.
    """
    rank = conformal_rank(coverage, len(targets))
    if rank > len(targets):
        raise InputError(
            f"a band with ensemble.coverage = {coverage:g} needs {rows_needed(coverage)} validation "
            f"rows, and there are {len(targets)}. Give more rows, or lower the coverage"
        )
    floor = units.scale * (1 + float(np.mean(fitted.p90 - fitted.p10)))
    errors = units.scale * np.abs(units.scores(targets) - answers.median)
    misses = errors / (floor + units.scale * (answers.p90 - answers.p10))
    factor = float(np.sort(misses)[rank - 1])
    return Regression(
        scale=units.scale,
        offset=units.offset,
        log=units.log,
        shift=units.shift,
        floor=floor,
        factor=factor,
        coverage=coverage,
    )
