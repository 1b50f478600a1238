"""An input gets more codes at a value where a regression's target jumps to a rare level.

A neuron's weights are bounded, so its output cannot swing far from one code to the next. With evenly spaced codes, a
target that is 50 times as high in the last hundredth of an input's range would be learned as a gentle slope.
"""

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.schema import Input

_JUMP_SHARE = 0.3
"""Each jump takes this share of the codes in the training range."""
_MOST_INSIDE = 0.25
_LEVEL = 1e-3
_LEAST_BEYOND = 5
"""An end of the rare rows' range is a jump if the rows beyond it would hold this many more, at the same rate."""


def with_codes_at_jumps(entry: Input, values: NDArray[np.float64], is_rare: NDArray[np.bool_]) -> Input:
    """Spread the codes at each end of the narrow range of values in which all the rare rows lie, if there is one."""
    is_present = ~np.isnan(values)
    values, rare = (
        values[is_present].clip(entry.low, entry.high),
        values[is_present & is_rare].clip(entry.low, entry.high),
    )
    if not len(rare):
        return entry
    below, above = values[values < rare.min()], values[values > rare.max()]
    inside = len(values) - len(below) - len(above)
    # This bounds the chance that so many rows, drawn at random, lie in so narrow a range.
    chance = len(rare) * (inside / len(values)) ** (len(rare) - 1)
    if inside > _MOST_INSIDE * len(values) or chance > _LEVEL:
        return entry
    jumps = []
    if len(below) > _LEAST_BEYOND * inside / len(rare):
        jumps.append((below.max(), rare.min()))
    if len(above) > _LEAST_BEYOND * inside / len(rare):
        jumps.append((rare.max(), above.min()))
    if not jumps:
        return entry

    old_values, old_shares = np.transpose([(entry.low, 0), *entry.knots, (entry.high, 1)])
    knots = np.unique([values.min(), values.max(), *np.ravel(jumps), *old_values[1:-1]])
    shares = np.interp(knots, old_values, old_shares)
    # The first and the last knot keep their shares, so the headroom stays as it is.
    spread = shares[0] + (shares - shares[0]) * (1 - _JUMP_SHARE * len(jumps))
    for jump in jumps:
        spread += np.interp(knots, jump, [0, _JUMP_SHARE * (shares[-1] - shares[0])])
    return entry.replaced(knots=tuple(zip(knots.tolist(), spread.clip(0, 1).tolist(), strict=True)))
