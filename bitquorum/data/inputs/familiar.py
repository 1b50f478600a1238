"""The training rows decide how far from them, and how empty, a row may be before it is unfamiliar."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.schema import Extent, Familiar, Schema
from bitquorum.data.encoding import Rows
from bitquorum.data.inputs.scaling import ordinary_width

_FAMILIAR_SHARE = 0.995
_FAMILIAR_SHARE_IN_GROUPS = 0.98
"""Rows of a large group stray together, so a higher share would let one or two odd groups set the limit."""
_LARGE_GROUP = 10
_LEAST_DISTANCE = 0.1
_FEW_GROUPS = 20
"""With this many groups the limit is doubled, because so few show little of how far a new one can lie."""
_NOVEL = 5
"""A row is novel at this many times the limit, which next to no ordinary row reaches. A core flags its own share."""
_CONSTANT_UNIT = 1e-6
"""The unit of a constant, as a share of its size. Any change but a rounding error is then far."""


def fit_familiar(schema: Schema, rows: Rows) -> Familiar:
    """Set limits that about 99 in 100 new rows keep to, if they are like these training rows."""
    extents = []
    distances = np.zeros(len(rows))
    constant_unit = _CONSTANT_UNIT if _constants_hold(rows.values) else 1 / _CONSTANT_UNIT
    for entry, column in zip(schema.inputs, rows.values.T, strict=True):
        values = column.astype(np.float64)
        unit = ordinary_width(values) * (1 if np.ptp(values) else constant_unit)
        extents.append(Extent(least=values.min(), greatest=values.max(), unit=unit))
        if entry.is_number:
            distances += _beyond_other_groups(values, rows.groups, extents[-1].unit)
    groups = len(np.unique(rows.groups))
    share = _FAMILIAR_SHARE_IN_GROUPS if len(rows) >= _LARGE_GROUP * groups else _FAMILIAR_SHARE
    usual_distance = max(_LEAST_DISTANCE, np.quantile(distances, share, method="higher"))
    caution = 1 + _FEW_GROUPS / groups

    columns = schema.cells
    usual_missing = int(np.quantile(rows.missing, _FAMILIAR_SHARE, method="higher"))
    # An empty row tells the core nothing, unless it has a bit for the gaps of every column.
    most = columns if sum(entry.is_missing for entry in schema.inputs) == columns else columns - 1
    max_missing = min(max(columns // 2, usual_missing), most)
    limit = caution * usual_distance
    return Familiar(extents=tuple(extents), max_distance=limit, max_missing=max_missing, novel_distance=_NOVEL * limit)


def _constants_hold(values: NDArray[np.floating[Any]]) -> bool:
    """Tell whether new rows will keep to the inputs that are constant, which a blank pixel or a rare event may not.

    A new row is as likely to break a constant as a training row is to be the only one that differs in some input.
    """
    is_only_one = np.zeros(len(values), dtype=bool)
    for column in values.T:
        differs = column != np.median(column[:3])  # If only one row differs, two of any three hold the constant.
        if np.count_nonzero(differs) == 1:
            is_only_one |= differs
    return bool(np.count_nonzero(is_only_one) <= max(1, (1 - _FAMILIAR_SHARE) * len(values)))


def _beyond_other_groups(values: NDArray[np.float64], groups: NDArray[np.int64], unit: float) -> NDArray[np.float64]:
    """Return the distance that each value would have if its group had not been among the training rows.

    Only the groups that hold the least and the greatest value can lie outside the range of the others.
    """
    distances = np.zeros(len(values))
    for group in {groups[values.argmin()], groups[values.argmax()]}:
        is_own = groups == group
        own, others = values[is_own], values[~is_own]
        if len(others) and np.ptp(others) > 0:  # Otherwise the input would have been a constant.
            outside = np.abs(own - own.clip(others.min(), others.max()))
            distances[is_own] = outside / min(unit, np.ptp(others))
    return distances
