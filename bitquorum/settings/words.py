"""The format of the integer word in which a core takes one input."""

import re
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from bitquorum.record import Record

MOST_BITS = 52
"""A double holds every word of this width exactly, and the half that rounds it."""
MOST_FRACTION_BITS = 900


class WordFormat(Record):
    """A fixed-point number of `bits` bits, of which `fraction_bits` follow the point. A negative count scales down."""

    bits: int = Field(ge=1, le=MOST_BITS)
    signed: bool = False
    fraction_bits: int = Field(0, ge=-MOST_FRACTION_BITS, le=MOST_FRACTION_BITS)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a format that is written as in `s12`, `u8` or `s16.8`."""
        found = re.fullmatch(r"([su])([0-9]{1,4})(?:\.(-?[0-9]{1,4}))?", text.strip().lower())
        if not found:
            raise ValueError(f'"{text}" is not a format such as "s12", "u8" or "s16.8"')
        bits, fraction_bits = int(found[2]), int(found[3] or 0)
        if not 1 <= bits <= MOST_BITS or abs(fraction_bits) > MOST_FRACTION_BITS:
            raise ValueError(f"a word has 1 to {MOST_BITS} bits, and at most {MOST_FRACTION_BITS} follow its point")
        return cls(bits=bits, signed=found[1] == "s", fraction_bits=fraction_bits)

    def __str__(self) -> str:
        return f"{'s' if self.signed else 'u'}{self.bits}" + (f".{self.fraction_bits}" if self.fraction_bits else "")

    @property
    def scale(self) -> float:
        """The words in one unit of the value. It is an integer unless it is below 1."""
        scale: float = 2**self.fraction_bits
        return scale

    @property
    def least(self) -> int:
        """The least word. A word less this is never negative, and in hardware that only inverts a sign bit."""
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def greatest(self) -> int:
        """The greatest word."""
        return self.least + (1 << self.bits) - 1

    def rounded(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the nearest word to each value, before it is clipped to the format's range."""
        with np.errstate(over="ignore"):
            return np.asarray(np.floor(values * float(self.scale) + 0.5))
