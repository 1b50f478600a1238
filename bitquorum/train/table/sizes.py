"""Default settings for table neurons, and the sizes that are worth trying on a table of data."""

from math import log2, sqrt

from bitquorum.train.table.layers import GROUP

_FEWEST_STEPS, _MOST_STEPS = 2000, 8000
_MOST_NOISE = 0.4
_FEWEST_BITS, _MOST_BITS = 2, 5
_THRESHOLDS = 360
"""About this many thresholds over all the inputs are enough for the wiring to choose from."""
PINS = 4
"""Four pins fill one cell. Five or six are no more accurate for their LUTs, and lower the clock rate."""
_MOST_GROUPS, _MOST_TABLES = 32, 2000


def default_steps(rows: int, classes: int) -> int:
    """Return the steps to train for. More rows and more classes leave more to learn."""
    return min(_MOST_STEPS, max(_FEWEST_STEPS, int(round(10 * sqrt(rows * classes), -2))))


def default_input_noise(rows: int, inputs: int) -> float:
    """Return the input noise. It is larger where few rows have to settle many inputs."""
    return round(min(_MOST_NOISE, 1.6 * sqrt(inputs / rows)), 2)


def default_bits(graded: int) -> int:
    """Return the width of a code, where this many inputs take more than two values.

    Few must each be read finely, and many would need too many comparators. The others take one at any width.
    """
    if not graded:
        return _FEWEST_BITS
    return min(_MOST_BITS, max(_FEWEST_BITS, round(log2(_THRESHOLDS / graded))))


def ladder(rows: int, classes: int, length: int) -> list[int]:
    """Return the numbers of tables to try, up to the most that the rows can settle. Each doubles the last.

    They are for one trained layer, since a second is less accurate for its LUTs.
    """
    # Several ticks get about as much out of half the tables.
    most_tables = min(_MOST_TABLES, rows // 3) // (1 if length == 1 else 2)
    most_groups = min(_MOST_GROUPS, most_tables // (classes * GROUP))
    return sorted({classes * GROUP * max(1, round(most_groups / share)) for share in (1, 2, 4, 8)})
