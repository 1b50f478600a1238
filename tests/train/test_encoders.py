import numpy as np
import pandas as pd
import pytest

from bitquorum.circuit.front_end import Port
from bitquorum.circuit.schema import Input
from bitquorum.data.dataset import make_dataset
from bitquorum.data.files.formats import table_from_arrays
from bitquorum.model.stages.encoder import encoded
from bitquorum.settings.data import DataSettings
from bitquorum.settings.words import WordFormat
from bitquorum.train.encoders import encoder_for
from tests.designs import random_input


def whole(low, high, text):
    word = WordFormat.parse(text)
    return Input(column="x", low=low, high=high, fill=0, port=Port(format=word, limits=(word.least, word.greatest)))


def codes(entry, bits, words):
    return encoded(encoder_for(entry, bits), np.asarray(words, np.int64) - entry.port.format.least)


@pytest.mark.parametrize("bits", [1, 2, 3, 4, 6, 8, 12])
def test_any_inputs_codes_never_fall_and_never_wrap(bits):
    rng = np.random.default_rng(bits)
    for entry in (random_input(rng) for _ in range(60)):
        encoder, width = encoder_for(entry, bits), entry.port.format.bits
        assert encoder.fits(width, bits)
        words = np.sort(entry.words_at(rng.random(20)).clip(0, 2**width - 1).astype(np.int64))
        assert encoded(encoder, words).tolist() == [encoder.code(word) for word in words.tolist()]


@pytest.mark.parametrize(("low", "high"), [(0, 100), (-300, 301), (1000, 1130), (0, 16), (-7, 13), (5, 30_000)])
def test_a_linear_input_uses_three_quarters_of_the_codes_evenly_and_saturates_beyond_them(low, high):
    entry, words = whole(low, high, "s16"), np.arange(low, high + 1)
    found = codes(entry, 8, words)
    assert np.ptp(found) >= 0.75 * 255
    assert np.abs(found - np.polyval(np.polyfit(words, found, 1), words)).max() < 1.5
    least, greatest = codes(entry, 8, [-(2**15), 2**15 - 1])
    assert least == 0
    assert greatest >= found[-1]


def test_a_bit_and_a_narrow_word_get_the_hosts_own_codes():
    assert codes(whole(0, 1, "u1"), 6, [0, 1]).tolist() == [0, 63]
    assert codes(whole(-2, 3, "s4"), 4, range(-4, 6)).tolist() == [0, 0, 0, 3, 6, 9, 12, 15, 15, 15]


@pytest.mark.parametrize("shape", ["lognormal", "marker", "mostly zero", "both tails"])
def test_a_skewed_input_follows_the_hosts_codes_in_a_few_segments(shape):
    rng = np.random.default_rng(0)
    x = {
        "lognormal": rng.lognormal(0, 2, 2000),
        "marker": np.where(rng.random(2000) < 0.1, -9999, rng.normal(20, 3, 2000)),
        "mostly zero": rng.lognormal(0, 1.5, 2000) * (rng.random(2000) < 0.3),
        "both tails": rng.standard_t(1.5, 2000),
    }[shape]
    table = table_from_arrays(pd.DataFrame({"x": x}), rng.integers(2, size=2000))
    dataset = make_dataset(table, DataSettings(), 0, hold_out=False)
    (entry,) = dataset.schema.inputs
    assert not entry.is_linear
    ours, hosts = codes(entry, 6, dataset.train.words[:, 0]), entry.replaced(port=None).encode(x, 6)[0]
    assert np.corrcoef(ours, hosts)[0, 1] > 0.97
    assert len(np.unique(ours)) >= 0.7 * len(np.unique(hosts))
    assert len(encoder_for(entry, 6).segments) <= 9
