"""LUTs and flip-flops from the description alone, without running a tool.

Each term counts the LUT4s of one structure in `hdl`, and `benchmarks/estimate.py` checks their sum against nextpnr.
"""

from collections import Counter
from math import ceil

from bitquorum.circuit.clocks import Clocks
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.pipeline import adder_luts, sum_luts
from bitquorum.circuit.scores import ScoreFormat
from bitquorum.fpga.results import Estimate

_SEQUENCER_LUTS, _HANDSHAKE_LUTS, _LOADER_LUTS = 50, 10, 190


def _early_stop_luts(scores: ScoreFormat) -> int:
    total_bits = (scores.members * scores.top).bit_length()
    comparing = (scores.outputs - 1) * (adder_luts(total_bits + 1) + total_bits + 6)
    if scores.members == 1:
        return comparing
    return comparing + scores.outputs * (sum_luts([scores.top_count] * scores.members) + adder_luts(total_bits))


def _buffer_luts(ensemble: Ensemble) -> int:
    """A RAM of 16 words of 4 bits takes six cells, and each bit then needs a multiplexer between the RAMs."""
    implied = ensemble.voter.implied_fields(ensemble.scores)
    stored = sum(field.width for field in ensemble.answer_word.fields if field.name not in implied)
    depth = Clocks.of(ensemble).depth
    banks = 1 << max(1, depth.bit_length() - 4)
    return _HANDSHAKE_LUTS + depth + banks * 6 * ceil(stored / 4) + stored * (banks - 1)


def estimate(ensemble: Ensemble) -> Estimate:
    """Estimate the size of the core for `ensemble`, block by block."""
    scores, blocks = ensemble.scores, Counter[str]()
    for member in ensemble.members:
        blocks.update(member.luts(ensemble.passes))
    # The counters that add an output's counts up to its score are charged to the neurons.
    counters = scores.members * scores.outputs
    if ensemble.length > 1:
        blocks["neurons"] += counters * adder_luts(scores.bits)
        blocks["voter"] = ensemble.voter.luts(scores) + _SEQUENCER_LUTS
    else:
        blocks["voter"] = ensemble.voter.luts(scores) + _buffer_luts(ensemble)
    if ensemble.early_stop:
        blocks["voter"] += _early_stop_luts(scores)
    if ensemble.is_reloadable:
        blocks["loader"] = _LOADER_LUTS

    in_members = sum(member.flip_flops() for member in ensemble.members) + 2 * counters * scores.bits
    queued = ensemble.answer_word.bits * Clocks.of(ensemble).depth
    flip_flops, rams = (
        ensemble.inputs * ensemble.bits + in_members + queued,
        sum(each.block_rams for each in ensemble.members),
    )
    return Estimate(luts=blocks.total(), blocks=blocks, ffs=flip_flops, brams=rams)
