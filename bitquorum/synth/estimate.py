"""LUTs and flip-flops from the description alone, without running a tool."""

from bitquorum.protocol.words import answer_word
from bitquorum.spec.clocks import Clocks
from bitquorum.spec.ensemble import Ensemble
from bitquorum.spec.report import Estimate


def estimate(ensemble: Ensemble) -> Estimate:
    taps = sum(len(list(n.taps())) for m in ensemble.members for layer in m.layers for n in layer.neurons)
    return Estimate(
        luts=2 * taps, blocks={"lanes": 2 * taps}, ffs=answer_word(ensemble).bits * Clocks.of(ensemble).depth
    )
