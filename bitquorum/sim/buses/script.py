"""What a bus's bench is told to do, and what it saw. Words are in hexadecimal."""

import random
from collections.abc import Iterator

from bitquorum.circuit.buses import Bus, RegisterMap
from bitquorum.record import Record


class BusScript(Record):
    """The rows to send, and what the bench must know of the core."""

    bus: Bus
    rows: tuple[str, ...]
    window: int
    stride: int
    """The first answer follows `window` rows, and each other this many more. Both are 1 unless the rows are samples."""
    row_bytes: int
    answer_bytes: int
    registers: RegisterMap
    interface: str
    fingerprint: str
    patience: int
    """The clocks after which a row's answer is overdue."""
    weights: str = ""
    """If there are any, these are loaded before the rows are sent."""
    new_fingerprint: str = ""

    def answers_to(self, rows: int) -> int:
        """Count the answers to the first so many rows."""
        return max(0, (rows - self.window) // self.stride + 1)


class BusTrace(Record):
    """The answers that came."""

    answers: tuple[str, ...]
    fault: str | None
    """This says which rule of the bus was broken, if one was. The bench stops there."""


class BusFaultError(Exception):
    """A slave has broken a rule of its bus."""


def pauses(rng: random.Random) -> Iterator[bool]:
    """Say for each clock whether to pause. Some runs never do, and some mostly do."""
    share = rng.choice([0, 0, 0.3, 0.7])
    while True:
        yield rng.random() < share


def require(holds: object, otherwise: str) -> None:
    """Stop the bench with this message unless a rule holds."""
    if not holds:
        raise BusFaultError(otherwise)
