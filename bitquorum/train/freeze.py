"""From trained networks in floating point to members that hold integers only."""

from collections.abc import Sequence

import numpy as np

from bitquorum.spec.member import Layer, Member, Neuron, Tap
from bitquorum.spec.settings import Design
from bitquorum.train.lanes import pack
from bitquorum.train.network import FloatLayer
from bitquorum.train.sources import draw_dropout, draw_sources


def freeze(floats: Sequence[FloatLayer], design: Design, bits: int, rng: np.random.Generator) -> tuple[Member, ...]:
    """The members of a resolved design, with random source seeds."""
    stream, state_bits = design.stream, design.network.state_bits
    assert stream.length and state_bits
    quantised = [learned.quantised() for learned in floats]
    hidden = floats[-1].reads.stop - floats[0].reads.stop
    members = []
    for m in range(len(floats[0].weights)):
        widths = [bits, *(learned.phases.bit_length() - 1 for learned in floats)]
        source, *phase_sources = draw_sources(stream.source, widths, stream.length, design.ensemble.passes, rng)
        layers = []
        for learned, (weights, ones), phase_source in zip(floats, quantised, phase_sources, strict=True):
            neurons = []
            for row, row_ones, floor in zip(weights[m], ones[m], learned.floors[m], strict=True):
                taps = [Tap(learned.reads.start + int(j), int(row[j])) for j in np.flatnonzero(row)]
                neurons.append(Neuron(lanes=pack(taps, int(row_ones), learned.lanes, learned.phases), floor=int(floor)))
            layers.append(Layer(source=phase_source, neurons=tuple(neurons), state_bits=state_bits * learned.hidden))
        # A pass that may stop early is at least this long.
        ticks = min(stream.length, 12) if stream.early_stop else stream.length
        dropout = draw_dropout(design.network.dropout, hidden, ticks, rng) if design.network.dropout else None
        members.append(Member(inputs=floats[0].reads.stop, source=source, layers=tuple(layers), dropout=dropout))
    return tuple(members)
