from bitquorum.circuit.stages.thresholds import Thresholds, roundest, trailing_zeros


def test_the_roundest_integer_of_a_range_ends_in_the_most_zeros():
    for least in range(-40, 40):
        for greatest in range(least, 40):
            most = max(range(least, greatest + 1), key=lambda each: trailing_zeros(each) if each else 99)
            assert roundest(least, greatest) == most


def test_a_round_bound_takes_fewer_luts_and_reads_fewer_bits():
    costs = [(each.luts, each.bits_read) for each in (Thresholds.of(8, [bound]) for bound in (128, 96, 100, 101))]
    assert costs == [(0, 1), (1, 3), (2, 6), (3, 8)]


def test_a_bound_that_every_number_reaches_or_none_does_costs_nothing():
    assert Thresholds.of(8, [0, 256]).bounds == frozenset()


def test_bounds_close_together_in_a_wide_word_share_its_upper_bits():
    bounds = range(1, 16)
    assert Thresholds.of(16, bounds).luts < sum(Thresholds.of(16, [bound]).luts for bound in bounds) / 2
