"""The learning rule of spiking neurons. It is the circuit's to the last bit, and it is also how they are trained."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.answers import Answers
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.spiking.member import THRESHOLD_FRACTION_BITS, SpikingMember
from bitquorum.circuit.spiking.memory import spiking_members
from bitquorum.circuit.words import Codes, Words
from bitquorum.model import source
from bitquorum.model.ensemble import Model
from bitquorum.model.front_end import codes_of
from bitquorum.model.spiking.member import best_by_name, matches, signs, spikes


def _draws(member: SpikingMember) -> NDArray[np.int64]:
    """Return the draws with which every row is matched, with shape (ticks, sources)."""
    return np.array([source.draws(each, 1, member.length)[0] for each in member.sources]).T


def neuron_matches(member: SpikingMember, codes: Codes) -> NDArray[np.int32]:
    """Return each row's matches with each neuron, with shape (rows, neurons). Nothing is learned."""
    draws = _draws(member)
    return matches(signs(spikes(codes, draws)), signs(spikes(np.array(member.weights), draws)))


def learn(member: SpikingMember, codes: Codes) -> tuple[NDArray[np.int32], SpikingMember]:
    """Learn the rows in order. Return each one's matches from just before it was learned, and the member afterwards."""
    weights, thresholds, draws = np.array(member.weights), np.array(member.thresholds), _draws(member)
    states = source.walk(member.learning_lfsr, np.array([member.learning_state]), len(codes) + 1)[0]
    learning_draws = (states[:, None] >> member.bits * np.arange(len(member.sources))) % 2**member.bits
    weight_signs, seen = signs(spikes(weights, draws)), np.empty((len(codes), member.neurons), np.int32)
    decay, rise, most = member.decay, member.rise, (1 << member.threshold_bits) - 1
    for number, (row, drawn) in enumerate(zip(codes, learning_draws, strict=False)):
        seen[number] = matches(signs(spikes(row[None], draws)), weight_signs)[0]
        winner = np.argmax(seen[number] - (thresholds >> THRESHOLD_FRACTION_BITS))
        weights[winner] += spikes(row, drawn) - spikes(weights[winner], drawn)
        weight_signs[winner] = signs(spikes(weights[winner, None], draws))[0]
        thresholds = np.maximum(thresholds - decay, 0)
        thresholds[winner] = min(thresholds[winner] + rise, most)
    return seen, member.having_learned(weights, thresholds, int(states[-1]))


def answer_and_learn(ensemble: Ensemble, words: Words) -> tuple[Answers, Ensemble]:
    """Answer each row and then learn it. Return the answers, and the ensemble after the last row."""
    model, codes = Model(ensemble), codes_of(ensemble.front_end, words)
    seen, members = zip(*(learn(member, codes) for member in spiking_members(ensemble)), strict=True)
    best = [best_by_name(member, own) for member, own in zip(members, seen, strict=True)]
    scores = np.array(best) + ensemble.scores.starts
    answers = model.decide(scores.transpose(0, 2, 1)[None], ensemble.length)
    return model.flagged(answers, words), ensemble.replaced(members=members)
