"""Each block against its model."""

import numpy as np
import pytest

from bitquorum.hdl.encoder import Encoders
from bitquorum.hdl.member import MemberCircuit
from bitquorum.hdl.neuron import Neurons
from bitquorum.hdl.order import OrderStatistics
from bitquorum.hdl.source import Draws, Masks
from bitquorum.hdl.voter import Voter
from bitquorum.model import encoder, neuron, source, voter
from bitquorum.model.ensemble import Model
from bitquorum.spec import clocks
from bitquorum.train.sources import draw_dropout, draw_sources
from tests.designs import random_codes, random_ensemble
from tests.hdl.blocks import passes, simulate, word


@pytest.mark.parametrize("kind", ["lfsr", "sobol"])
def test_draws(kind):
    drawn = draw_sources(kind, [5, 5], 40, 3, np.random.default_rng(1))[1]
    (seen,) = simulate(Draws(drawn, 3, 6), 246, ["draw"], **passes(3, 40))
    assert np.array_equal(np.reshape(seen, (2, 3, 41))[:, :, 1:], [source.draws(drawn, 3, 40)] * 2)


@pytest.mark.parametrize(("rate", "neurons"), [(0.5, 9), (0.1875, 40)])
def test_masks(rate, neurons):
    dropout, control = draw_dropout(rate, neurons, 12, np.random.default_rng(1)), passes(20, 12)
    del control["ticks"], control["idle"]
    (seen,) = simulate(Masks(dropout, neurons), 520, ["dropped"], **control)
    assert seen[2::13] == seen[12::13] == [word(~kept) for kept in source.masks(dropout, 20, neurons)] * 2


@pytest.mark.parametrize("bits", [1, 2, 3, 4, 7])
def test_encoders(bits):
    codes, draws = np.arange(2**bits, dtype=np.uint16), np.random.default_rng(0).permutation(2**bits)
    late = 1 + clocks.ENCODER
    (seen,) = simulate(
        Encoders(2**bits, bits), 2**bits + late, ["streams"], codes=[word(codes, bits)] * 200, draw=draws
    )
    assert seen[late:] == [word(bits) for bits in encoder.planes(codes[None], bits)[encoder.choices(draws)]]


@pytest.mark.parametrize(
    ("lanes", "state_bits"), [(1, 2), (1, 3), (2, 3), (3, 2), (3, 3), (3, 4), (7, 3), (20, 2), (20, 8)]
)
def test_neurons(lanes, state_bits):
    layer = random_ensemble(inputs=6, hidden=(9,), lanes=lanes, state_bits=state_bits, members=1).members[0].layers[0]
    rng, block, late = np.random.default_rng(0), Neurons(layer), clocks.layer_clocks(layer)
    # Streams that hold still for a while drive the states into saturation.
    streams, phases = rng.integers(2, size=(30, 6)).repeat(10, axis=0), rng.integers(8, size=300)
    (seen,) = simulate(
        block,
        301 + late,
        ["out"],
        streams=[0] + [word(bits[block.reads]) for bits in streams],
        phase=phases,
        clear=[511] * late,
    )
    states, table = neuron.Neurons((9,), state_bits, lanes), neuron.lane_table(layer, 6)
    floors = np.array([each.floor for each in layer.neurons])
    for tick, (bits, phase) in enumerate(zip(streams, phases, strict=True)):
        counts = np.concatenate([bits, [0], 1 - bits, [1]])[table[phase]].sum(axis=0)
        assert seen[1 + late + tick] == word(states.tick((counts + floors).astype(np.int8)))


def test_member():
    ensemble = random_ensemble(members=1, hidden=(3, 3), skips=True, passes=2)
    codes, late = random_codes(ensemble, 1), clocks.member_clocks(ensemble.members[0])
    (seen,) = simulate(
        MemberCircuit(ensemble, ensemble.members[0]), 60, ["scores"], codes=[word(codes, 4)] * 60, **passes(2, 16)
    )
    scores = Model(ensemble).answer(codes)["score"][0]
    assert [seen[17 + late], seen[34 + late]] == [word(each, ensemble.score_bits) for each in scores]


def in_turn(block, ensemble, scores, verdict_at, **more):
    """Give a voter one set of scores after another as fast as it may take them, and return its verdicts."""
    period = clocks.scan_period(ensemble)
    held = [word(each, ensemble.score_bits) for each in scores for _ in range(period)]
    pulses = ([1] + [0] * (period - 1)) * len(scores)
    (seen,) = simulate(block, len(held) + verdict_at, ["verdict"], scores=held, start=pulses, **more)
    return seen[verdict_at::period]


@pytest.mark.parametrize(
    "options",
    [
        {"members": 1},
        {"members": 4},
        {"majority": False},
        {"majority": False, "weights": (7, 1, 2)},
        {"review_range": 20},
    ],
)
def test_voter_on_scores_full_of_ties(options):
    ensemble = random_ensemble(classes=4, **options)
    scores = np.random.default_rng(0).integers(3, size=(150, 1, len(ensemble.members), 4))
    scores[0], scores[1] = 0, ensemble.top_score
    seen = in_turn(Voter(ensemble, ensemble.voter), ensemble, scores, clocks.voter_clocks(ensemble), first=[1] * 2000)
    answers = voter.vote(ensemble.voter, scores, np.full((150, 1), 16))
    assert (
        seen
        == (answers["class"] | answers["votes"] << 2 | answers["review"] << 2 + ensemble.votes.bit_length()).tolist()
    )


@pytest.mark.parametrize("members", [1, 2, 6, 100])
def test_order_statistics_against_numpy(members):
    ensemble, rng = random_ensemble(classes=0, members=members, hidden=()), np.random.default_rng(0)
    scores = np.concatenate([rng.integers(top, size=(3, members)) for top in (1, 3, ensemble.top_score + 1)])
    seen = in_turn(OrderStatistics(ensemble), ensemble, scores, clocks.voter_clocks(ensemble))
    expected = np.percentile(scores, [50, 10, 90, 0, 100], axis=1, method="inverted_cdf").T
    assert seen == [word(each, ensemble.score_bits) for each in expected]
