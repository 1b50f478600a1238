"""Default settings for table neurons, and the sizes that are worth trying on a table of data."""

from dataclasses import dataclass
from math import log2, sqrt

from bitquorum.train.table.layers import GROUP

_FEWEST_STEPS, _MOST_STEPS = 2000, 8000
_MOST_NOISE = 0.4
_FEWEST_BITS, _MOST_BITS = 2, 5
_THRESHOLDS = 360
"""About this many thresholds over all the inputs are enough for the wiring to choose from."""
_PINS = 4
"""Four pins fill one cell. Five or six are no more accurate for their LUTs, and lower the clock rate."""
_MOST_GROUPS, _MOST_TABLES = 32, 2000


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
    return round(min(_MOST_NOISE, 1.6 * sqrt(inputs / rows)), 2)


def default_bits(inputs: int) -> int:
    """Return the width of a code. Few inputs must each be read finely, and many would need too many comparators."""
    return min(_MOST_BITS, max(_FEWEST_BITS, round(log2(_THRESHOLDS / inputs))))


def ladder(rows: int, inputs: int, classes: int, length: int) -> list[Size]:
    """Return the sizes to try, from the smallest up to the most that the rows can settle. Each doubles the last."""
    # Several ticks get about as much out of half the tables.
    most_tables = min(_MOST_TABLES, rows // 3) // (1 if length == 1 else 2)
    sizes = [Size(default_bits(inputs), classes * GROUP * groups, _PINS) for groups in range(1, _MOST_GROUPS + 1)]
    allowed = sum(size.tables <= most_tables for size in sizes)
    rungs = {max(1, round(allowed / share)) for share in (1, 2, 4, 8)}
    return [sizes[groups - 1] for groups in sorted(rungs)]
