import numpy as np
import pytest
from scipy.stats import qmc

from bitquorum.circuit.source import Lfsr, LfsrSource, SobolSource
from bitquorum.model.lanes import encoder
from bitquorum.model.source import draws
from bitquorum.train.sources import directions, draw_sources


def lfsr(width, bits, seed=1):
    return LfsrSource(
        bits=bits, seed=seed, run=Lfsr.maximal(width, bits), restart=Lfsr.maximal(width, bits, mirrored=True)
    )


def test_an_lfsr_gives_the_bits_of_its_recurrence():
    # x**5 + x**2 + 1, so bit n + 5 is bit n + 2 XOR bit n.
    bits = [1, 0, 0, 0, 0]
    while len(bits) < 60:
        bits.append(bits[-3] ^ bits[-5])
    assert draws(lfsr(5, 2), 1, 30)[0].tolist() == [bits[2 * t] + 2 * bits[2 * t + 1] for t in range(30)]


@pytest.mark.parametrize("bits", [1, 4, 8])
def test_over_a_period_a_stream_holds_exactly_its_code(bits):
    codes = np.arange(2**bits, dtype=np.uint16)[None]
    streams = encoder.planes(codes, bits)[encoder.choices(draws(lfsr(8, bits, seed=77), 1, 255)[0])]
    assert streams.sum(axis=0)[:, 0].tolist() == [code << (8 - bits) for code in range(2**bits)]


@pytest.mark.parametrize("dimension", range(6))
def test_sobol_draws_are_scipys_points(dimension):
    source = SobolSource(bits=8, seed=256, restart=Lfsr.maximal(9, 8), directions=directions(dimension, 8, 10))
    points = qmc.Sobol(6, scramble=False).random(1024)[:, dimension]
    gray = np.arange(1024) ^ np.arange(1024) >> 1
    assert np.array_equal(draws(source, 1, 1024)[0][gray], np.floor(points * 256))
    shifted = source.model_copy(update={"seed": 45})
    assert np.array_equal(draws(shifted, 1, 1024), draws(source, 1, 1024) ^ 45)


@pytest.mark.parametrize("kind", ["lfsr", "sobol"])
def test_each_pass_pairs_the_sources_differently(kind):
    first, second = (draws(each, 5, 255) for each in draw_sources(kind, [4, 4], 255, 5, np.random.default_rng(0)))
    pairs = 16 * first + second
    assert len({row.tobytes() for row in pairs}) == 5
    if kind == "lfsr":
        assert not any(np.array_equal(np.roll(pairs[0], shift), other) for other in pairs[1:] for shift in range(255))
