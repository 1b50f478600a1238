"""LUTs and flip-flops from the description alone, without running a tool.

Each term counts the LUT4s of one structure in `hdl`, and `benchmarks/estimate.py` checks their sum against nextpnr.
"""

from collections import Counter
from math import ceil

from bitquorum.circuit.clocks import Clocks
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.pipeline import Costs
from bitquorum.circuit.scores import ScoreFormat
from bitquorum.fpga.families import family_of
from bitquorum.fpga.results import Estimate
from bitquorum.settings.design import PartName

_SEQUENCER_LUTS, _HANDSHAKE_LUTS, _LOADER_LUTS = 50, 10, 190


def _early_stop_luts(costs: Costs, scores: ScoreFormat) -> int:
    total_bits = (scores.members * scores.top).bit_length()
    comparing = (scores.outputs - 1) * (costs.adder(total_bits + 1) + total_bits + 6)
    if scores.members == 1:
        return comparing
    return comparing + scores.outputs * (costs.total([scores.top_count] * scores.members) + costs.adder(total_bits))


def _buffer_luts(costs: Costs, ensemble: Ensemble) -> int:
    """Count the buffer of answers. It is made of small RAMs, and each bit needs a multiplexer between their banks."""
    implied = ensemble.voter.implied_fields(ensemble.scores)
    stored = sum(field.width for field in ensemble.answer_word.fields if field.name not in implied)
    depth = Clocks.of(ensemble).depth
    banks = 1 << max(1, depth.bit_length() - 4)
    return _HANDSHAKE_LUTS + depth + banks * costs.small_ram * ceil(stored / 4) + stored * (banks - 1)


def estimate(ensemble: Ensemble, part: PartName) -> Estimate:
    """Estimate the size of the core for `ensemble` on a part, block by block."""
    costs, scores, blocks = family_of(part).costs, ensemble.scores, Counter[str]()
    for member in ensemble.members:
        blocks.update(member.luts(costs, ensemble.passes))
    # The counters that add an output's counts up to its score are charged to the neurons.
    counters = scores.members * scores.outputs
    if ensemble.length > 1:
        blocks["neurons"] += counters * costs.adder(scores.bits)
        blocks["voter"] = ensemble.voter.luts(costs, scores) + _SEQUENCER_LUTS
    else:
        blocks["voter"] = ensemble.voter.luts(costs, scores) + _buffer_luts(costs, ensemble)
    if ensemble.early_stop:
        blocks["voter"] += _early_stop_luts(costs, scores)
    if ensemble.is_reloadable:
        blocks["loader"] = _LOADER_LUTS

    in_members = sum(member.flip_flops() for member in ensemble.members) + 2 * counters * scores.bits
    queued = ensemble.answer_word.bits * Clocks.of(ensemble).depth
    flip_flops = ensemble.inputs * ensemble.bits + in_members + queued
    rams = scores.members * ceil(ensemble.shape.block_ram_bits / costs.block_ram_bits)
    return Estimate(luts=blocks.total(), blocks=blocks, ffs=flip_flops, brams=rams)
