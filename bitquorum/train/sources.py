"""Seeded sources for a member."""

from functools import cache
from math import ceil
from typing import Literal, TypeVar

import numpy as np

from bitquorum.circuit.member import Member
from bitquorum.circuit.source import MASK_BITS, MIN_WIDTH, Dropout, Lfsr, LfsrSource, SobolSource, Source
from bitquorum.model import source

Kind = Literal["lfsr", "sobol"]
M = TypeVar("M", bound=Member)
_MASK_WIDTH = 31
_TRIES = 200


@cache
def directions(dimension: int, bits: int, index_bits: int) -> tuple[int, ...]:
    """Return the top `bits` bits of the direction numbers of one Sobol coordinate."""
    from scipy.stats import qmc

    points = qmc.Sobol(dimension + 1, scramble=False).random_base2(index_bits)[:, dimension]
    # SciPy walks in Gray code order, in which point 2**(j + 1) - 1 is direction j alone.
    return tuple(int(points[2 ** (j + 1) - 1] * 2**bits) for j in range(index_bits))


def draw_sources(kind: Kind, bits: list[int], length: int, passes: int, rng: np.random.Generator) -> tuple[Source, ...]:
    """Draw one source for each entry of `bits`, with random seeds."""
    index_bits = (length - 1).bit_length()
    # The period matches the stream's length, so that one pass sees every draw equally often.
    width = max(MIN_WIDTH, index_bits, passes.bit_length(), *bits)
    # No two sources of a member may draw alike, or a lane would see its input only at certain values.
    seeds = rng.choice(np.arange(1, 2**width), len(bits), replace=False).tolist()
    dimensions = rng.permutation(len(bits)).tolist()
    sources: list[Source] = []
    for each, seed, dimension in zip(bits, seeds, dimensions, strict=True):
        # Starts that moved in step would keep a bad pairing of sources from pass to pass, so each has its own leap.
        restart = Lfsr.maximal(width, sources[-1].restart.leap + 1 if sources else 2, mirrored=True)
        if kind == "lfsr":
            # Leaps that are powers of two all walk one sequence, so the sources' draws pair up evenly over a period.
            run = Lfsr.maximal(width, 1 << (each - 1).bit_length())
            sources.append(LfsrSource(bits=each, seed=seed, restart=restart, run=run))
        else:
            sources.append(
                SobolSource(bits=each, seed=seed, restart=restart, directions=directions(dimension, each, index_bits))
            )
    return tuple(sources)


def _unevenness(sources: tuple[Source, ...], length: int, bits: int) -> float:
    """Say how far the streams' densities over one pass are from rising evenly with the code."""
    values = 1 << sources[0].bits
    # No code is above the top draw if the draw is as wide as the code, so that draw would waste a tick.
    useful = values - 1 if sources[0].bits == bits else values
    wanted = (np.arange(1, values + 1) / useful).clip(max=1)
    counts = [np.bincount(source.draws(each, 1, length)[0], minlength=values) for each in sources]
    return float(((np.cumsum(counts, axis=1) / length - wanted) ** 2).sum())


def even_sources(
    kind: Kind, widths: list[int], code_bits: int, length: int, passes: int, rng: np.random.Generator
) -> tuple[Source, ...]:
    """Draw many sets of sources, and keep the most even, since a short run of an LFSR can be far from uniform."""
    tried = [draw_sources(kind, widths, length, passes, rng) for _ in range(_TRIES)]
    return min(tried, key=lambda sources: _unevenness(sources, length, code_bits))


def drawable_rate(rate: float) -> float:
    """Return the nearest dropout rate that the hardware can draw. A rate above 0 stays above 0."""
    if rate == 0:
        return 0.0
    return float(np.clip(round(rate * 2**MASK_BITS), 1, 2**MASK_BITS - 1) / 2**MASK_BITS)


def draw_dropout(rate: float, neurons: int, ticks: int, rng: np.random.Generator) -> Dropout:
    """Draw a mask generator that is wide enough to make a mask for `neurons` during a pass of `ticks`."""
    per_step = min(_MASK_WIDTH // MASK_BITS, ceil(neurons / max(1, ticks - 2)))
    return Dropout(
        sixteenths=round(rate * 2**MASK_BITS),
        run=Lfsr.maximal(_MASK_WIDTH, MASK_BITS * per_step),
        seed=int(rng.integers(1, 2**_MASK_WIDTH)),
        per_step=per_step,
    )


def reseeded(member: M, length: int, passes: int, rng: np.random.Generator, kind: Kind | None = None) -> M:
    """Return the same weights and masks with new stream sources, by default of the same kind."""
    widths = [each.bits for each in member.sources]
    return member.with_sources(draw_sources(kind or member.sources[0].kind, widths, length, passes, rng))
