import numpy as np
import pytest

from bitquorum.model.member import Runs
from bitquorum.model.table.member import TableMembers
from bitquorum.train.table.axes import Axes, WordAxes
from bitquorum.train.table.comparators import member_sources
from bitquorum.train.table.network import Network, Recipe
from tests.designs import random_input


@pytest.mark.parametrize(
    ("bits", "tables", "pins", "length", "kind"),
    [
        (2, (24,), (4,), 1, "lfsr"),
        (12, (16,), (6,), 1, "lfsr"),
        (1, (1,), (2,), 2, "lfsr"),
        (4, (20, 31), (5, 3), 7, "sobol"),
        (2, (9,), (4,), 40, "lfsr"),
        (8, (21,), (3,), 256, "sobol"),
    ],
)
def test_the_rounded_network_counts_as_the_model_of_its_member_does(bits, tables, pins, length, kind):
    rng = np.random.default_rng(0)
    codes = rng.integers(1 << bits, size=(50, 40)).astype(np.uint16)
    sources = member_sources(kind, codes, bits, length, 1, rng)
    network = Network(codes, 3, Recipe(Axes(bits, 40), tables, pins, length, 1, 0), sources, rng)
    member = network.member()
    scores = TableMembers([member]).scores(codes, Runs.of([member], 1, length))[:, 0]
    rates = network.rates(codes.astype(np.float32), np.arange(length))
    assert scores.std() > 0
    np.testing.assert_array_equal(np.rint(rates.T * length), scores)


@pytest.mark.parametrize("length", [1, 4, 16])
def test_so_does_a_network_on_words_of_any_format(length):
    rng = np.random.default_rng(length)
    entries = tuple(random_input(rng) for _ in range(30))
    inside = (each.words_at(rng.uniform(0.1, 0.9, 50)).clip(0, 2**each.port.format.bits - 1) for each in entries)
    codes, axes = np.transpose([words.round().astype(np.int64) for words in inside]), WordAxes(5, 30, entries)
    sources, positions = member_sources("lfsr", codes, 5, length, 1, rng), axes.positions(codes)
    network = Network(positions, 3, Recipe(axes, (60,), (4,), length, 1, 0), sources, rng)
    member = network.member()
    scores = TableMembers([member]).scores(codes, Runs.of([member], 1, length))[:, 0]
    np.testing.assert_array_equal(np.rint(network.rates(positions, np.arange(length)).T * length), scores)


def test_a_member_has_no_ignored_pins_and_no_unread_comparators():
    rng = np.random.default_rng(0)
    codes = rng.integers(16, size=(50, 20)).astype(np.uint16)
    member = Network(codes, 2, Recipe(Axes(4, 20), (30,), (4,), 1, 1, 0), (), rng).member()
    assert member.live()[0] == set(range(len(member.comparators)))
    for pins, bits in member.layers[0]:
        for pin in range(len(pins)):
            assert any((bits >> entry ^ bits >> (entry ^ 1 << pin)) & 1 for entry in range(1 << len(pins)))
