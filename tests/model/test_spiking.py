"""The spiking model against its rule, worked one number at a time."""

import numpy as np

from bitquorum.circuit.source import SobolSource
from bitquorum.circuit.spiking import memory
from bitquorum.model import source
from bitquorum.model.ensemble import Model
from bitquorum.model.spiking.learning import answer_and_learn, learn, neuron_matches
from tests.designs import random_words, spiking_ensemble


def test_learning_follows_the_rule_as_it_is_written():
    ensemble = spiking_ensemble()
    member, codes = ensemble.members[0], random_words(ensemble, 60)
    weights, thresholds, state = [list(own) for own in member.weights], list(member.thresholds), member.learning_state
    draws = [source.draws(each, 1, 4)[0] for each in member.sources]
    for row in codes.tolist():
        matches = [
            sum(
                (x > draw) == (w > draw) for k, (x, w) in enumerate(zip(row, own, strict=True)) for draw in draws[k % 2]
            )
            for own in weights
        ]
        winner = max(range(5), key=lambda n: matches[n] - thresholds[n] // 256)
        for k, x in enumerate(row):
            draw = state >> 3 * (k % 2) & 7
            weights[winner][k] += (x > draw) - (weights[winner][k] > draw)
        thresholds = [min(max(each - 40, 0) + 200 * (n == winner), 2**13 - 1) for n, each in enumerate(thresholds)]
        state = member.learning_lfsr.step(state)
    after = learn(member, codes)[1]
    assert (after.weights, after.thresholds, after.learning_state) == (
        tuple(map(tuple, weights)),
        tuple(thresholds),
        state,
    )
    assert after.weights != member.weights


def test_over_every_draw_the_mismatches_are_the_distance_from_the_weights():
    ensemble = spiking_ensemble(length=8, source="sobol")
    member, codes = ensemble.members[0], random_words(ensemble, 20)
    assert isinstance(member.sources[0], SobolSource)
    distances = np.abs(codes[:, None].astype(int) - np.array(member.weights)).sum(axis=2)
    assert (5 * 8 - neuron_matches(member, codes) == distances).all()
    assert np.allclose(Model(ensemble).answer(codes).score, Model(ensemble).answer_exactly(codes).score)


def test_a_row_is_answered_before_it_is_learned():
    ensemble = spiking_ensemble()
    codes = random_words(ensemble, 30)
    answers, after = answer_and_learn(ensemble, codes)
    before_last = answer_and_learn(ensemble, codes[:-1])[1]
    assert ensemble.pack_answers(answers)[-1:] == ensemble.pack_answers(Model(before_last).answer(codes[-1:]))
    assert answer_and_learn(before_last, codes[-1:])[1] == after


def test_the_memory_holds_all_that_learning_changes():
    ensemble = spiking_ensemble(inputs=11)
    after = answer_and_learn(ensemble, random_words(ensemble, 30))[1]
    assert len(memory.requests(ensemble)) == len(memory.contents(after)) == 5 * 2 + 1
    assert memory.with_contents(ensemble, memory.contents(after)) == after != ensemble
