"""Default settings for table neurons, and the sizes that are worth trying on a table of data."""

from dataclasses import dataclass
from math import sqrt

from bitquorum.train.table.layers import GROUP

_FEWEST_STEPS, _MOST_STEPS = 1500, 8000
_MOST_NOISE = 0.35
_PINS = 4
"""Four pins fill one cell. Five or six are no more accurate for their LUTs, and lower the clock rate."""
_GROUPS_PER_CLASS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_MOST_TABLES = 2000


@dataclass(frozen=True)
class Size:
    """A member with one trained layer. A second layer is less accurate for its LUTs."""

    bits: int
    tables: int
    pins: int


def default_steps(rows: int, classes: int) -> int:
    """Return the steps to train for. More rows and more classes leave more to learn."""
    return min(_MOST_STEPS, max(_FEWEST_STEPS, int(round(10 * sqrt(rows * classes), -2))))


def default_input_noise(rows: int, inputs: int) -> float:
    """Return the input noise. It is larger where few rows have to settle many inputs."""
    return round(min(_MOST_NOISE, 1.4 * sqrt(inputs / rows)), 2)


def default_bits(inputs: int) -> int:
    """Return the width of a code. Few inputs must each be read finely, and many would need too many comparators."""
    return 5 if inputs <= 12 else 4 if inputs <= 48 else 3 if inputs <= 60 else 2


def ladder(rows: int, inputs: int, classes: int, length: int) -> list[Size]:
    """Return the sizes to try, from the smallest up."""
    return [Size(default_bits(inputs), classes * GROUP * groups, _PINS) for groups in _GROUPS_PER_CLASS]
