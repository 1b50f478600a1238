"""Seeded random ensembles. Untrained weights reach states that trained ones avoid."""

import numpy as np

from bitquorum.circuit.clocks import least_lag
from bitquorum.circuit.ensemble import EarlyStop, Ensemble
from bitquorum.circuit.front_end import FrontEnd, Port
from bitquorum.circuit.lanes.layer import Layer, Neuron, Tap
from bitquorum.circuit.lanes.member import LaneMember
from bitquorum.circuit.schema import Input
from bitquorum.circuit.source import Lfsr
from bitquorum.circuit.spiking.member import SpikingMember
from bitquorum.circuit.stages.slants import SlantBank, Term
from bitquorum.circuit.table.member import TableMember
from bitquorum.circuit.vote.classes import ParallelVote, SerialVote
from bitquorum.circuit.vote.quantiles import ParallelQuantiles, SerialQuantiles
from bitquorum.fpga.families import DEVICES, family_of
from bitquorum.fpga.pacing import paced
from bitquorum.fpga.toolchain import Toolchain
from bitquorum.model.stages.slants import with_slants
from bitquorum.settings.design import FpgaSettings
from bitquorum.settings.words import WordFormat
from bitquorum.train.encoders import encoder_for
from bitquorum.train.lanes.packing import pack
from bitquorum.train.sources import draw_dropout, draw_sources

TOOLCHAIN = Toolchain(family_of("85k"), DEVICES["85k"])
"""Yosys and nextpnr for a circuit of plain LUTs."""

CASES = {
    "one member": dict(members=1),
    "an even number of members": dict(members=4),
    "two classes": dict(classes=2, members=2),
    "three hidden layers": dict(hidden=(4, 3, 3)),
    "no hidden layer": dict(hidden=()),
    "several passes": dict(passes=3, members=2),
    "average": dict(majority=False),
    "weighted": dict(majority=False, weights=(15, 6, 1), passes=2),
    "saturating neurons": dict(lanes=9, state_bits=2, hidden=(3,), members=2),
    "wide neurons": dict(lanes=17, state_bits=6, hidden=(2,), members=1, bits=7, phases=32),
    "one lane and one bit": dict(lanes=1, bits=1, phases=2, state_bits=4),
    "a pass shorter than the voter": dict(length=4, classes=9, passes=2, members=2),
    "nine members": dict(members=9, hidden=(2,), length=8),
    "skip connections": dict(hidden=(2, 2, 2), skips=True),
    "sobol": dict(source="sobol", passes=2, length=27),
    "early stop": dict(lead=6, length=48, source="sobol"),
    "early stop with one member": dict(lead=3, length=32, members=1, classes=10),
    "early stop with passes": dict(lead=5, length=40, passes=2, members=2, extra_lag=2),
    "dropout": dict(dropout=0.3125, passes=4, members=1, hidden=(5, 4)),
    "dropout in short passes": dict(dropout=0.5, passes=3, members=2, hidden=(11,), length=5),
    "a mask that takes longer to draw than the vote": dict(dropout=0.25, passes=2, members=1, hidden=(24,), length=32),
    "dropout in passes shorter than the pipeline": dict(
        dropout=0.5, passes=3, members=1, hidden=(2,) * 4, length=4, lanes=5
    ),
    "review by range": dict(review_range=200, review_votes=0, passes=2),
    "review by range with early stop": dict(review_range=150, review_votes=0, lead=6, length=40),
    "review by lead": dict(review_lead=9, review_votes=0, passes=2, members=2),
    "review by lead with one member": dict(review_lead=4, review_votes=0, members=1, classes=5, lead=6, length=40),
    "a head start": dict(head_starts=(0, 17, 0), passes=2, members=2),
    "a head start with early stop": dict(head_starts=(3, 0, 3), lead=14, length=40),
    "a parallel vote on lanes": dict(parallel=True, length=4, classes=5),
    "scores that are not sent": dict(sends_scores=False, passes=2, members=2),
    "tables": dict(pins=4, hidden=(12, 9), lanes=7),
    "tables with passes and early stop": dict(pins=3, hidden=(9,), passes=2, lead=4, length=40, draw_bits=4),
    "tables in one tick": dict(pins=4, hidden=(20,), lanes=9, length=1, members=1, classes=10, sends_scores=False),
    "a serial vote in one tick": dict(pins=4, hidden=(9,), length=1, parallel=False, review_lead=2, review_range=300),
    "a lone serial vote in one tick": dict(
        pins=3, hidden=(9,), length=1, parallel=False, members=1, sends_scores=False
    ),
    "quantiles in one tick": dict(pins=4, hidden=(9,), lanes=7, length=1, classes=0, members=5, targets=2),
    "sorted quantiles": dict(pins=4, lanes=7, length=1, classes=0, members=5, parallel=True, clock_mhz=100),
    "sorted quantiles of words": dict(
        pins=4, length=1, classes=0, members=2, targets=2, parallel=True, words=True, sends_scores=False
    ),
    "a lone member's quantiles": dict(pins=4, length=1, classes=0, members=1, parallel=True, sends_scores=False),
    "three members in one tick": dict(pins=6, hidden=(9,), length=1, classes=5, review_lead=2, review_range=300),
    "tables in two ticks": dict(pins=5, hidden=(9,), length=2, parallel=True, source="sobol", head_starts=(0, 2, 0)),
    "one tick in one clock": dict(pins=4, hidden=(9, 9), length=1, review_lead=2, review_range=300, clock_mhz=1),
    "paced tables with early stop": dict(pins=4, hidden=(9,), passes=2, lead=4, length=40, clock_mhz=50),
    "a paced member before a serial vote in one tick": dict(pins=4, length=1, parallel=False, clock_mhz=50),
    "no backpressure": dict(backpressure=False, length=40, passes=2),
    "no backpressure, and a voter slower than a pass": dict(backpressure=False, length=4, classes=9),
    "no backpressure in one tick": dict(backpressure=False, pins=4, length=1, review_lead=2, clock_mhz=100),
    "no backpressure before a serial vote in one tick": dict(backpressure=False, pins=4, length=1, parallel=False),
    "words for lanes": dict(words=True, inputs=8, bits=6, review_votes=0),
    "words with passes and early stop": dict(words=True, seed=1, lead=5, length=40, passes=2, members=2),
    "words in passes shorter than the voter": dict(words=True, seed=2, length=4, classes=9, backpressure=False),
    "words for a regression": dict(words=True, seed=3, classes=0, targets=2, bits=8),
    "words for tables": dict(words=True, pins=4, hidden=(24,), lanes=11, inputs=8, draw_bits=3),
    "words in one tick": dict(words=True, pins=4, hidden=(24,), lanes=11, length=1, members=1, review_votes=0),
    "slants": dict(words=True, pins=4, hidden=(24,), lanes=11, length=1, slants=4, sends_scores=False),
    "paced slants of codes": dict(pins=4, hidden=(24,), lanes=11, length=1, slants=3, members=1, clock_mhz=120),
    "words in one tick and one clock": dict(words=True, pins=4, inputs=30, length=1, clock_mhz=1, backpressure=False),
    "regression with one member": dict(classes=0, members=1),
    "regression with passes": dict(classes=0, members=2, passes=3, state_bits=5),
    "several targets": dict(classes=0, targets=3, members=3, passes=2),
    "regression with many members": dict(classes=0, members=12, hidden=(2,), length=8),
}


def _neuron(rng, streams, lanes, phases, hidden):
    taps, free = [], lanes * phases
    for stream in rng.permutation(streams)[: 2 * lanes]:
        size = min(free, int(rng.integers(1, phases + 1)))
        if size:
            taps.append(Tap(int(stream), size * int(rng.choice([-1, 1]))))
        free -= size
    bias = int(np.clip(rng.integers(-1, 2) - lanes // 2, 1 - lanes, 0)) if hidden else 0
    return Neuron(lanes=pack(taps, int(rng.integers(free + 1)), lanes, phases), bias=bias)


def random_input(rng):
    """An input whose word has any format. Its values take any part of that, and its codes are even or not."""
    word = WordFormat(
        bits=int(rng.choice([1, 3, 5, 8, 12, 16, 33, 52])),
        signed=bool(rng.integers(2)),
        fraction_bits=int(rng.choice([0, 0, 8, -3])),
    )
    width = 2 ** rng.uniform(min(3, word.bits), word.bits)
    low = rng.choice([rng.uniform(word.least, word.greatest), -width / 2 * word.signed])
    high, knots = low + width, ()
    if rng.integers(2):
        knots = [((low + width * share**5) / word.scale, share) for share in np.arange(1, 16) / 16]
    limits = np.clip([low - width / 2, high + width / 2], word.least, word.greatest).astype(np.int64).tolist()
    port = Port(format=word, limits=limits)
    return Input(column="x", low=low / word.scale, high=high / word.scale, fill=0, knots=knots, port=port)


def front_end_of(entries, bits=None):
    """With `bits`, it has encoders."""
    encoders = [encoder_for(entry, bits) for entry in entries] if bits else ()
    return FrontEnd(ports=[entry.port for entry in entries], encoders=encoders)


def _on_words(rng, entries, draw_bits):
    """Comparators among the values of some inputs, and their shifts."""
    comparators, shifts = [], []
    for number in rng.integers(len(entries), size=3 * len(entries)).tolist():
        entry, bits = entries[number], entries[number].port.format.bits
        low, word, high = (int(each) for each in entry.words_at(np.array([0, rng.random(), 1])).clip(0, 2**bits - 1))
        ramp_bits = int(rng.integers(min(bits, (high - low).bit_length()) + 1)) if draw_bits else 0
        comparators.append((number, word >> ramp_bits))
        shifts.append(ramp_bits - draw_bits)
    return comparators, shifts


def _slants(rng, count, widths, entries):
    """Slants of up to five terms, and comparators among their values."""
    slants = []
    for number in range(count):
        inputs = rng.integers(len(widths), size=5 - number % 4).tolist()
        shifts = [int(rng.integers(max(-2, widths[each] - 12), widths[each])) for each in inputs]
        slants.append(tuple(map(Term, inputs, shifts, [False, *(rng.random(4) < number / 4).tolist()])))
    shares = rng.random((3, len(widths)))
    codes = [entry.words_at(own) for entry, own in zip(entries, shares.T, strict=False)] or shares.T * 2 ** widths[0]
    codes = np.transpose(codes).clip(0, 2.0 ** np.array(widths) - 1).astype(np.int64)
    values = with_slants(SlantBank(tuple(slants), tuple(widths)), codes)
    return slants, [(k, int(value)) for k in range(len(widths), len(widths) + count) for value in values[:, k]]


def _table_member(rng, inputs, bits, sources, widths, most_pins, classes, counted, in_ram, entries, slants):
    draw_bits, shifts, word_bits = sources[0].bits if sources else 0, (), [each.port.format.bits for each in entries]
    if entries:
        comparators, shifts = _on_words(rng, entries, draw_bits)
    else:
        levels = 1 << bits - draw_bits
        comparators = [(int(rng.integers(inputs)), int(rng.integers(levels))) for _ in range(3 * inputs)]
    if slants:
        slants, more = _slants(rng, slants, word_bits or [bits] * inputs, entries)
        comparators, shifts = comparators + more, ()
    layers, streams = [], len(comparators)
    for width in widths:
        sizes = np.maximum(1, most_pins - (rng.random(width) < 0.2)).tolist()
        wiring = [rng.integers(streams, size=size).tolist() for size in sizes]
        layers.append([(pins, int.from_bytes(rng.bytes(8)) % (1 << (1 << len(pins)))) for pins in wiring])
        streams = width
    addends = [[(int(rng.integers(streams)), int(k % 3 == 2)) for k in range(counted)] for _ in range(classes)]
    return TableMember(
        inputs=inputs,
        code_bits=max(word_bits, default=bits),
        word_bits=word_bits,
        shifts=shifts,
        input_sources=sources,
        slants=slants or (),
        comparators=comparators,
        layers=layers,
        addends=addends,
        layers_in_ram=in_ram,
    )


def random_ensemble(
    seed=0, inputs=5, bits=4, hidden=(4,), classes=3, members=3, passes=1, length=16, lanes=3, phases=8, state_bits=3,
    source="lfsr", majority=True, weights=None, skips=False, lead=None, extra_lag=0, dropout=0, review_votes=None,
    review_range=None, review_lead=None, head_starts=(), pins=None, draw_bits=2, parallel=None, sends_scores=True,
    targets=1, in_ram=0, clock_mhz=None, backpressure=True, words=False, slants=0,
):  # fmt: skip
    """With `classes=0`, a regression. With `pins`, the neurons are tables, which `clock_mhz` then paces."""
    rng, built = np.random.default_rng(seed), []
    entries = [random_input(rng) for _ in range(inputs)] if words else []
    for _ in range(members):
        if pins:
            sources = draw_sources(source, [draw_bits] * 2, length, passes, rng) if length > 1 else ()
            sizes = hidden, pins, classes or targets, lanes, in_ram
            built.append(_table_member(rng, inputs, bits, sources, *sizes, entries, slants))
            continue
        sources = draw_sources(source, [bits] + [phases.bit_length() - 1] * (len(hidden) + 1), length, passes, rng)
        layers, streams = [], range(inputs)
        for k, width in enumerate((*hidden, classes or targets)):
            neurons = [_neuron(rng, streams, lanes, phases, k < len(hidden)) for _ in range(width)]
            layers.append(Layer(source=sources[k + 1], neurons=neurons, state_bits=state_bits * (k < len(hidden))))
            streams = range(0 if skips else streams.stop, streams.stop + width)
        masks = draw_dropout(dropout, sum(hidden), length, rng) if dropout else None
        built.append(LaneMember(inputs=inputs, source=sources[0], layers=layers, dropout=masks))
    voter = (ParallelVote if parallel or (parallel is None and length == 1) else SerialVote)(
        sends_scores=sends_scores,
        majority=majority,
        weights=weights or (1,) * members,
        review_votes=members * passes * 2 // 3 if review_votes is None else review_votes,
        review_range=review_range,
        review_lead=review_lead,
        top_weight=15 if in_ram and weights else None,
    )
    if not classes:
        voter = (ParallelQuantiles if parallel else SerialQuantiles)(sends_scores=sends_scores)
    ensemble = Ensemble(members=built, passes=passes, length=length, voter=voter, head_starts=head_starts)
    front_end = front_end_of(entries, None if pins else bits) if words else None
    ensemble = Ensemble(**dict(ensemble) | {"backpressure": backpressure, "front_end": front_end})
    if clock_mhz or words:
        ensemble = paced(ensemble, FpgaSettings(clock_mhz=clock_mhz or 400))
    stop = EarlyStop(lead=lead, lag=least_lag(ensemble) + extra_lag) if lead else None
    return ensemble.model_copy(update={"early_stop": stop, "circuit": "0123456789abcdef" if in_ram else None})


def spiking_ensemble(
    seed=0, inputs=5, bits=3, neurons=5, classes=3, members=2, length=4, source="lfsr", decay=40, words=False, **more
):
    rng, built, groups = np.random.default_rng(seed), [], min(2, inputs)
    top = (1 << (inputs * length).bit_length() + 8) - 1
    for _ in range(members):
        member = SpikingMember(
            inputs=inputs, code_bits=bits, length=length, classes=classes, decay=decay,
            names=rng.integers(classes, size=neurons).tolist(),
            input_sources=draw_sources(source, [bits] * groups, length, 1, rng),
            learning_lfsr=Lfsr.maximal(31, groups * bits), learning_state=int(rng.integers(1, 2**31)),
            weights=rng.integers(1 << bits, size=(neurons, inputs)).tolist(),
            thresholds=rng.choice([0, 300, top], neurons, p=[0.5, 0.4, 0.1]).tolist(),
        )  # fmt: skip
        built.append(member)
    novel_below = members * inputs * length * 3 // 4
    voter = SerialVote(majority=seed % 2, weights=(1,) * members, review_votes=members, novel_below=novel_below)
    front_end = front_end_of([random_input(rng) for _ in range(inputs)], bits) if words else None
    ensemble = Ensemble(members=built, passes=1, length=length, voter=voter, front_end=front_end, **more)
    return paced(ensemble, FpgaSettings())


def random_words(ensemble, rows, seed=0):
    if ensemble.front_end:
        low, high = np.transpose([port.limits for port in ensemble.front_end.ports])
        return np.random.default_rng(seed).integers(low, high + 1, size=(rows, ensemble.inputs))
    return np.random.default_rng(seed).integers(1 << ensemble.bits, size=(rows, ensemble.inputs), dtype=np.uint16)


def drawn_case(seed):
    """Options for `random_ensemble` that mix the features at random, since faults hide where two of them meet."""
    rng = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    case = dict(
        seed=seed,
        inputs=one_of(1, 3),
        bits=one_of(1, 3, 5, 12),
        phases=one_of(2, 8, 64),
        lanes=one_of(1, 2, 3, 4, 5, 8),
    )
    case |= dict(
        hidden=one_of((), (1,), (2, 2), (1,) * 6, (9,)), state_bits=one_of(2, 3, 4, 10), skips=one_of(True, False)
    )
    case |= dict(classes=one_of(0, 2, 2, 3, 17), members=one_of(1, 1, 2, 3), passes=one_of(1, 1, 2, 5))
    case |= dict(length=one_of(4, 5, 7, 15, 33), source=one_of("lfsr", "sobol"), majority=one_of(True, False))
    case["dropout"] = one_of(0, 0, 0.0625, 0.5) if case["hidden"] else 0
    case["lead"] = one_of(None, None, 1, 4, 1000) if case["classes"] else None
    case["review_range"] = one_of(None, None, 0, 100) if case["passes"] == 1 or not case["lead"] else None
    case["review_lead"] = one_of(None, 1, 3, 10_000)
    case["backpressure"] = bool(case["lead"]) or one_of(True, False)
    case["words"] = one_of(True, False)
    return case


def drawn_table_case(seed):
    """The same for table neurons, and for the parallel vote."""
    rng = np.random.default_rng([seed, 1])

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    case = dict(
        seed=seed, inputs=one_of(1, 6), bits=one_of(1, 2, 5, 12), pins=one_of(2, 4, 5, 6), lanes=one_of(1, 2, 11, 70)
    )
    case |= dict(
        hidden=one_of((5,), (12, 6)),
        classes=one_of(2, 3, 10),
        members=one_of(1, 1, 2, 3),
        length=one_of(1, 1, 2, 3, 20),
    )
    case |= dict(
        draw_bits=min(case["bits"], one_of(1, 2, 8)), source=one_of("lfsr", "sobol"), majority=one_of(True, False)
    )
    case |= dict(parallel=case["length"] == 1 or one_of(True, False), sends_scores=one_of(True, False))
    case |= dict(review_lead=one_of(None, 1, 3, 10_000), review_range=one_of(None, 100), review_votes=one_of(0, 2))
    case["head_starts"] = one_of((), tuple(range(case["classes"])))
    case["weights"] = one_of(None, tuple(range(3, 3 + case["members"])))
    case["passes"] = 1 if case["parallel"] else one_of(1, 3)
    case["clock_mhz"] = one_of(None, 1, 60, 100, 150, 200, 250)
    case["backpressure"] = one_of(True, False)
    case["words"] = one_of(True, False)
    return case
