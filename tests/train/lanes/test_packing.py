from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from bitquorum.circuit.lanes.layer import Tap
from bitquorum.train.lanes.packing import pack


@given(st.lists(st.integers(-40, 40).filter(bool), max_size=12), st.integers(0, 2), st.data())
def test_packing_keeps_every_weight_and_the_bias(weights, spare_lanes, data):
    used = sum(map(abs, weights))
    lanes = max(1, -(-used // 16)) + spare_lanes
    ones = data.draw(st.integers(0, 16 * lanes - used))
    packed = pack([Tap(*each) for each in enumerate(weights)], ones, lanes, 16)
    totals = Counter()
    for tap in (tap for lane in packed for tap in lane.taps):
        assert tap.weight * weights[tap.stream] > 0
        totals[tap.stream] += tap.weight
    assert totals == dict(enumerate(weights))
    assert sum(lane.ones for lane in packed) == ones
    assert len(packed) == lanes
    assert all(lane.tapped + lane.ones <= 16 for lane in packed)


def test_weights_stay_whole_when_they_can():
    packed = pack([Tap(*each) for each in enumerate([9, -8, 5, 4, -4, 2])], 0, 2, 16)
    assert sum(len(lane.taps) for lane in packed) == 6
