"""Whether one way of answering some rows is better than another by more than chance."""

from typing import Any

from numpy.typing import NDArray


def clearly_beats(
    losses: NDArray[Any], others: NDArray[Any], standard_errors: float, share: float = 0, amount: float = 0
) -> bool:
    """Tell whether the rows' `losses` are lower than their `others` on average, by all of three margins.

    These are some `standard_errors` of the difference, a `share` of the others' mean, and a fixed `amount`.
    """
    gains = others - losses
    return bool(gains.mean() > max(standard_errors * gains.std() / len(gains) ** 0.5, share * others.mean(), amount))
