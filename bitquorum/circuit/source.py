"""The random sources: what each one is made of, as integers."""

from math import ceil, gcd
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from bitquorum.record import Record

# These are the exponents of one primitive polynomial for each width, without the first and the last. The masks' LFSR,
# of 31 bits, has its taps in three different draws: with two in one draw, pairs of masks would be correlated.
_POLYNOMIALS = {
    5: (2,), 6: (1,), 7: (1,), 8: (2, 3, 4), 9: (4,), 10: (3,), 11: (2,), 12: (1, 4, 6), 13: (1, 3, 4),
    14: (1, 6, 10), 15: (1,), 16: (1, 3, 12), 31: (13,),
}  # fmt: skip
WIDTHS = tuple(_POLYNOMIALS)
MIN_WIDTH = min(WIDTHS)


class Lfsr(Record):
    """A Fibonacci linear-feedback shift register.

    A shift drops bit 0, and puts the parity of the tapped bits in at the top.
    """

    width: int = Field(ge=2, le=31)
    taps: int = Field(ge=1)
    leap: int = Field(ge=1, le=256)
    """The shifts in one step. With only one, each draw would be the last one shifted, and correlated with it."""

    @classmethod
    def maximal(cls, width: int, bits: int, *, mirrored: bool = False) -> Self:
        """Return an LFSR of period `2**width - 1` that shifts in at least `bits` new bits in each step.

        The mirrored polynomial gives another sequence of the same period.
        """
        taps = 1 + sum(1 << (width - power if mirrored else power) for power in _POLYNOMIALS[width])
        leap = next(n for n in range(bits, 2**width + bits) if gcd(n, 2**width - 1) == 1)
        return cls(width=width, taps=taps, leap=leap)

    def step(self, state: int) -> int:
        """Return the state after one leap."""
        for _ in range(self.leap):
            feedback = (state & self.taps).bit_count() & 1
            state = state >> 1 | feedback << (self.width - 1)
        return state


class _SeededSource(Record):
    bits: int = Field(ge=1, le=12)
    """The width of one draw."""
    seed: int = Field(ge=1)
    """The start of the first pass."""
    restart: Lfsr
    """This steps the start from each pass to the next. A source that simply ran on would repeat its first pass."""

    @model_validator(mode="after")
    def _seed_fits(self) -> Self:
        if self.seed >> self.restart.width or self.bits > self.restart.width:
            raise ValueError("the seed or the draw is wider than the LFSR")
        return self


class LfsrSource(_SeededSource):
    """A source that draws the low bits of an LFSR, which begins each pass at that pass's start."""

    kind: Literal["lfsr"] = "lfsr"
    run: Lfsr


class SobolSource(_SeededSource):
    """A source that draws one coordinate of the Sobol points, XORed with the low bits of the pass's start."""

    kind: Literal["sobol"] = "sobol"
    directions: tuple[int, ...]
    """Bit `j` of the tick's number XORs `directions[j]` into the draw."""


Source = Annotated[LfsrSource | SobolSource, Field(discriminator="kind")]

MASK_BITS = 4
"""A neuron is dropped when a draw of this many bits is below the rate, so rates are sixteenths."""


class Dropout(Record):
    """The generator of a member's masks. It takes one draw for each hidden neuron, pass after pass, from an LFSR."""

    sixteenths: int = Field(ge=1, lt=2**MASK_BITS)
    run: Lfsr
    seed: int = Field(ge=1)
    per_step: int = Field(ge=1)
    """The draws that are taken from each state, lowest bits first. A mask starts on a new state."""

    @property
    def rate(self) -> float:
        """The share of neurons that are dropped."""
        return float(self.sixteenths / 2**MASK_BITS)

    def steps(self, neurons: int) -> int:
        """Count the steps of the LFSR that one mask takes."""
        return ceil(neurons / self.per_step)
