"""The choice of the stream that each pin reads.

Every pin keeps a running score for every stream that it could read: how far the loss would fall if it read that one.
To second order, a pin with gradient `g` and curvature `h` that reads the bit `c` in place of `x` changes the loss by
`g (c - x) + h (c - x)**2 / 2`. For bits, the part that depends on `c` is `c (g + h (1/2 - x))`, so one matrix product
scores all the streams for all the pins. A negative score speaks for the stream's inverse, which a table reads for free.
"""

import numpy as np

from bitquorum.jit import njit
from bitquorum.train.table.multilinear import Floats, Indices

_STEPS_PER_ROUND = 4
"""Pins move once in this many steps, because a pass over the scores costs more than a batch does."""
_MEMORY = 0.988
"""The share of a score that outlasts a round."""
_MARGIN = 1.0
"""The lead that a stream needs to take a pin. Scores are in units of what chance alone would give them."""
_PRICE = 1.5
"""The score that one LUT is worth. The pins that read a comparator share its price."""
_MEAN_RATE = 0.05


@njit(fastmath=True, nogil=True)
def _best_moves(scores: Floats, pins: Indices, prices: Floats) -> list[tuple[int, int, int]]:
    """Return the table, the pin and the stream of each table's best move, if that clears the margin."""
    readers = np.bincount(pins.ravel(), minlength=len(prices))
    to_join = (prices / (readers + 1)).astype(np.float32)
    moves = []
    for table in range(len(pins)):
        best_lead, best_pin, best_stream = _MARGIN, -1, -1
        for pin, current in enumerate(pins[table]):
            row = scores[table, pin]
            held = row[current] - prices[current] / readers[current]
            # Most pins have no rival, and this count is vectorised where the search is not.
            bar, rivals = np.float32(held + best_lead), 0
            for stream in range(len(row)):
                rivals += abs(row[stream]) - to_join[stream] > bar
            if not rivals:
                continue
            for stream in range(len(row)):
                lead = abs(row[stream]) - to_join[stream] - held
                if lead > best_lead and stream not in pins[table]:
                    best_lead, best_pin, best_stream = lead, pin, stream
        if best_pin >= 0:
            moves.append((table, best_pin, best_stream))
    return moves


class Wiring:
    """The pins of one layer, with shape (tables, pins). `luts` is the cost of each stream that they can read."""

    def __init__(self, tables: int, pins: int, luts: Floats, rng: np.random.Generator) -> None:
        self.pins = np.array([rng.choice(len(luts), pins, replace=len(luts) < pins) for _ in range(tables)])
        self._prices = luts * np.float32(_PRICE)
        self._scores = np.zeros((tables, pins, len(luts)), np.float32)
        self._means: Floats | None = None
        self._slopes: list[Floats] = []
        self._streams: list[Floats] = []

    def observe(self, streams: Floats, on_pins: Floats, curvature_weights: Floats) -> None:
        """Note one batch: each stream's density in each row, and the gradient on each pin in each row.

        A row's curvature is taken as its squared gradient, as in Fisher's information, times the row's own weight.
        """
        means = streams.mean(axis=1, keepdims=True)
        self._means = means if self._means is None else self._means + _MEAN_RATE * (means - self._means)
        slopes = on_pins + curvature_weights * on_pins**2 * (0.5 - streams[self.pins])
        self._slopes.append(slopes.reshape(self.pins.size, -1))
        # A stream's mean only shifts a count, which any table can make up for.
        self._streams.append(streams - self._means)

    def move(self) -> list[tuple[int, int]]:
        """Move pins if a round is complete. Return each table and pin that must be inverted to suit its new stream."""
        if len(self._slopes) < _STEPS_PER_ROUND:
            return []
        slopes, streams = np.hstack(self._slopes), np.hstack(self._streams)
        self._slopes, self._streams = [], []
        by_chance = 0.5 * float(np.linalg.norm(slopes)) / (len(slopes) * (1 - _MEMORY**2)) ** 0.5 + 1e-9
        self._scores *= _MEMORY
        self._scores -= (slopes @ (streams.T / by_chance)).reshape(self._scores.shape)

        inverted = []
        for table, pin, stream in _best_moves(self._scores, self.pins, self._prices):
            self.pins[table, pin] = stream
            if self._scores[table, pin, stream] < 0:
                self._scores[table, pin] *= -1
                inverted.append((table, pin))
        return inverted
