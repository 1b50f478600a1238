"""From trained networks in floating point to members that hold integers only."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.lanes.layer import Layer, Neuron, Tap
from bitquorum.circuit.lanes.member import LaneMember
from bitquorum.circuit.task import Units
from bitquorum.model.ensemble import Model
from bitquorum.model.kinds import model_of
from bitquorum.settings.network import LaneNetwork
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train.kind import Lesson
from bitquorum.train.lanes.descent import Schedule, descend
from bitquorum.train.lanes.network import FloatLayer
from bitquorum.train.lanes.packing import pack
from bitquorum.train.sources import draw_dropout, draw_sources

_SHORTEST_STOPPED_PASS = 12
_FINISHING_ROUNDS, _FINISHING_STEPS, _FINISHING_RATE = 2, 150, 0.003


def without_dropout(ensemble: Ensemble) -> Ensemble:
    """Return an ensemble of lane neurons with every neuron kept on every pass."""
    return ensemble.replaced(members=tuple(member.replaced(dropout=None) for member in ensemble.members))


def _neurons(layer: FloatLayer) -> Iterator[list[Neuron]]:
    """Yield each member's neurons in this layer."""
    for member in zip(*layer.quantised(), layer.biases, strict=True):
        neurons = []
        for weights, ones, bias in zip(*member, strict=True):
            taps = [Tap(layer.reads.start + int(j), int(weights[j])) for j in np.flatnonzero(weights)]
            neurons.append(Neuron(lanes=pack(taps, int(ones), layer.lanes, layer.phases), bias=int(bias)))
        yield neurons


@dataclass(frozen=True)
class LaneWeights:
    """The trained layers of all the members."""

    layers: list[FloatLayer]
    units: tuple[Units, ...]

    def members(self, design: ResolvedDesign, rng: np.random.Generator) -> tuple[LaneMember, ...]:
        """Round the weights to phases, pack them into lanes, and add sources with random seeds."""
        stream, network = design.stream, LaneNetwork.of(design.network)
        inputs = self.layers[0].reads.stop
        hidden = self.layers[-1].reads.stop - inputs
        bits = [design.data.bits, *(network.phase_bits for _ in self.layers)]
        # A mask must be drawn within one pass, however early that stops.
        ticks = min(stream.length, _SHORTEST_STOPPED_PASS) if stream.early_stop else stream.length
        members = []
        for by_layer in zip(*map(_neurons, self.layers), strict=True):
            source, *phase_sources = draw_sources(stream.source, bits, stream.length, design.ensemble.passes, rng)
            layers = [
                Layer(source=phases, neurons=neurons, state_bits=network.state_bits if layer.hidden else 0)
                for layer, neurons, phases in zip(self.layers, by_layer, phase_sources, strict=True)
            ]
            dropout = draw_dropout(network.dropout, hidden, ticks, rng) if network.dropout else None
            members.append(LaneMember(inputs=inputs, source=source, layers=layers, dropout=dropout))
        return tuple(members)

    def finished(self, design: ResolvedDesign, ensemble: Ensemble, lesson: Lesson) -> Ensemble:
        """Train further, with each row's difference between real bits and exact arithmetic added to its scores.

        The weights then learn to make up for the saturating states, and for the errors of these very sources.
        """
        rng, weights = np.random.default_rng([design.seed, 6]), deepcopy(self)
        schedule = replace(Schedule.of(design), steps=_FINISHING_STEPS, rate=_FINISHING_RATE, settled=True)
        for _ in range(_FINISHING_ROUNDS):
            unmasked = without_dropout(ensemble).replaced(passes=1)
            exact = model_of(unmasked.members).exact_rates(lesson.codes)
            real = Model(unmasked).answer(lesson.codes).score.reshape(exact.shape) / ensemble.length
            added = (real - exact).transpose(1, 0, 2)
            shifted = replace(lesson, objective=replace(lesson.objective, added=added.astype(np.float32)))
            descend(weights.layers, shifted, design.data.bits, schedule, rng, lambda: None)
            pairs = zip(weights.members(design, rng), map(LaneMember.of, ensemble.members), strict=True)
            members = [new.with_sources(old.sources).replaced(dropout=old.dropout) for new, old in pairs]
            ensemble = ensemble.replaced(members=tuple(members))
        return ensemble
