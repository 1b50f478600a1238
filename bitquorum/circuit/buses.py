"""The buses that a core can sit behind, and the registers that the two memory buses show."""

from dataclasses import dataclass
from enum import IntFlag
from math import ceil
from typing import Literal, Self, get_args

from bitquorum.circuit.ensemble import Ensemble

Bus = Literal["wishbone", "axi-lite", "narrow"]
BUSES: tuple[Bus, ...] = get_args(Bus)

WORD_BYTES = 4
WORD_BITS = 8 * WORD_BYTES


def module_name(top: str, bus: Bus) -> str:
    """Name the module that puts the core `top` behind a bus."""
    return f"{top}_{bus.replace('-', '_')}"


class Status(IntFlag):
    """The bits of the `status` register."""

    CAN_SEND = 1
    ANSWER_WAITS = 2
    OVERRUN = 4
    """A row was written or sent while `CAN_SEND` was clear, and that write was ignored.

    So was a byte of weights, while `LOAD_BUSY` was set.
    """
    LOAD_BUSY = 8
    """The last byte that was written to `load` has not been dealt with yet."""
    UNLOADED = 16
    """A load has begun and has not ended well. The core takes no rows until one does."""


class Control(IntFlag):
    """The bits of the `control` register."""

    SEND = 1
    DROP = 2
    CLEAR_OVERRUN = 4
    FLUSH = 8
    """This drops every row and answer that is in the slave or the core."""


LOAD_LAST = 0x100
"""This bit of the `load` register marks the last byte of the weights."""


@dataclass(frozen=True)
class RegisterMap:
    """The address of each register, counted in words. A register of several words has its lowest word first."""

    row_words: int
    answer_words: int
    is_reloadable: bool = False

    id = 0
    weights = 2
    status = 4
    control = 5
    load = 6
    row = 8

    @classmethod
    def of(cls, ensemble: Ensemble) -> Self:
        """Return the map that holds the ensemble's rows and answers."""
        row, answer = (ceil(word.size / WORD_BYTES) for word in (ensemble.row_word, ensemble.answer_word))
        return cls(row, answer, ensemble.is_reloadable)

    @property
    def answer(self) -> int:
        """The address of the answer, which follows the row."""
        return self.row + self.row_words

    @property
    def address_bits(self) -> int:
        """The width of a word's address."""
        return (self.answer + self.answer_words - 1).bit_length()

    def byte_offsets(self) -> dict[str, int]:
        """Map each register's name to its offset in bytes."""
        names = "id", "weights", "status", "control", "row", "answer", *(["load"] if self.is_reloadable else [])
        return {name: WORD_BYTES * getattr(self, name) for name in names}
