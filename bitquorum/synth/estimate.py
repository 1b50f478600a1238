"""LUTs and flip-flops from the description alone, without running a tool.

Each term counts the LUT4s of one structure in `hdl`. `benchmarks/estimate.py` checks the sum against nextpnr.
"""

from collections import Counter
from math import ceil

from bitquorum.spec import clocks
from bitquorum.spec.ensemble import Ensemble, Order, Vote
from bitquorum.spec.member import Lane, Layer, Member
from bitquorum.spec.report import Estimate
from bitquorum.spec.source import Lfsr, Source
from bitquorum.spec.words import answer_word

_SEQUENCER = 50
_COUNT = (0, 0, 2, 2, 3, 5, 7, 8)
"""LUTs that count this many bits."""


def _chain(bits: int) -> int:
    """A carry chain takes cells in pairs, and a pair more to leave it."""
    return 2 * ceil(bits / 2) + 2


def _sum(tops: list[int]) -> int:
    """A tree of adders over terms with these largest values."""
    luts = 0
    while len(tops) > 1:
        sums = [a + b for a, b in zip(tops[::2], tops[1::2], strict=False)]
        luts += sum(_chain(top.bit_length()) for top in sums)
        tops = tops[-1:] * (len(tops) % 2) + sums
    return luts


def _count(bits: int) -> int:
    groups = [min(clocks.COUNT_GROUP, bits - start) for start in range(0, bits, clocks.COUNT_GROUP)]
    return sum(_COUNT[group] for group in groups) + _sum(groups)


def _source(source: Source, passes: int) -> float:
    running = min(source.run.leap, source.run.width) if isinstance(source, Lfsr) else source.bits / 2
    return running + (passes > 1) * 2.5 * source.restart.width


def _lane(lane: Lane, phases: int) -> int:
    """A chain of multiplexers, of which the first LUT holds two."""
    pieces = len(lane.taps) + (0 < lane.ones < phases - lane.tapped)
    return max(pieces - 1, min(pieces, 1))


def _neuron(layer: Layer, score_bits: int) -> int:
    if not layer.state_bits:
        return _count(layer.lanes) + _chain(score_bits)
    if clocks.is_tabled(layer):
        return _count(layer.lanes) + 2 * (layer.state_bits - 1)
    count_bits = layer.lanes.bit_length()
    drive = count_bits + (layer.lanes > 4) * _count(layer.lanes)
    return drive + _chain(max(layer.state_bits, count_bits) + 2) + 1


def _member(member: Member, ensemble: Ensemble) -> Counter[str]:
    live = member.live()
    inputs = sum(stream < member.inputs for stream in live)
    sources = sum(_source(source, ensemble.passes) for source in member.sources)
    masks = 25 + 5 * member.dropout.per_step if member.dropout else 0
    luts = Counter(encoders=round(sources + ensemble.bits + inputs * max(ensemble.bits / 2, ensemble.bits - 2)))
    for layer, span in zip(member.layers, member.spans(), strict=True):
        lanes = [lane for n, neuron in zip(span, layer.neurons, strict=True) if n in live for lane in neuron.lanes]
        edges = {stop for lane in lanes for _, _, stop in lane.windows()} - {layer.phases}
        luts["lanes"] += sum(_lane(lane, layer.phases) for lane in lanes) + round(
            len(edges) * max(1, layer.source.bits / 3.5)
        )
        luts["neurons"] += len(live.intersection(span)) * _neuron(layer, ensemble.score_bits)
    return luts + Counter(neurons=masks)


def _voter(ensemble: Ensemble) -> int:
    bits, members, classes = ensemble.score_bits, len(ensemble.members), ensemble.outputs
    if isinstance(ensemble.voter, Order):
        scanned = ensemble.votes * (_chain(bits + 1) + 1) + bits * ceil((ensemble.votes - 1) / 3)
        return (
            scanned + _count(ensemble.votes) + len(set(Order.ranks(ensemble.votes).values())) * (_chain(bits + 1) + 4)
        )
    voter: Vote = ensemble.voter
    luts = members * (bits * ceil((classes - 1) / 3) + _chain(bits + 1) + 4) + _count(members) + classes + 30
    total_bits = (ensemble.passes * sum(voter.weights) * ensemble.top_score).bit_length()
    if ensemble.votes > 1:
        luts += _sum([weight * ensemble.top_score for weight in voter.weights]) + _chain(total_bits + 4)
        luts += sum(weight.bit_count() - 1 for weight in voter.weights) * 2 * bits
    luts += (ensemble.passes > 1) * (2 * total_bits + 40)
    if voter.review_range is not None:
        luts += 2 * (members - (ensemble.passes == 1)) * (_chain(bits + 1) + bits) + 3 * bits
    if ensemble.early_stop:
        summed_bits, lanes = (members * ensemble.top_score).bit_length(), ensemble.members[0].layers[-1].lanes
        luts += (classes - 1) * (_chain(summed_bits + 1) + summed_bits + 6)
        luts += (members > 1) * classes * (_sum([lanes] * members) + _chain(summed_bits))
    return luts + _SEQUENCER


def estimate(ensemble: Ensemble) -> Estimate:
    blocks = sum((_member(member, ensemble) for member in ensemble.members), Counter(voter=_voter(ensemble)))
    per_member = 2 * ensemble.inputs + 2 * ensemble.outputs * ensemble.score_bits
    per_member += sum(len(layer.neurons) * (layer.lanes + layer.state_bits) for layer in ensemble.members[0].layers)
    queued = answer_word(ensemble).bits * clocks.Clocks.of(ensemble).depth
    return Estimate(
        luts=blocks.total(),
        blocks={name: blocks[name] for name in ("encoders", "lanes", "neurons", "voter")},
        ffs=len(ensemble.members) * per_member + ensemble.inputs * ensemble.bits + queued,
    )
