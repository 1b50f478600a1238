"""Random cores for signals, with every kind of filter and voter."""

import numpy as np

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.front_end import FrontEnd, Port
from bitquorum.circuit.signal.bank import Channel, FilterBank
from bitquorum.circuit.signal.path import SignalPath, Tap
from bitquorum.circuit.signal.windows import Windows
from bitquorum.circuit.stages.filters import Comb, FrameSum, Resonator, Smoother
from bitquorum.circuit.table.member import TableMember
from bitquorum.circuit.vote.classes import ParallelVote
from bitquorum.circuit.vote.quantiles import ParallelQuantiles
from bitquorum.circuit.vote.running import RunningVote
from bitquorum.fpga.pacing import paced
from bitquorum.model.ensemble import Model
from bitquorum.model.signal.bank import Bands
from bitquorum.settings.design import FpgaSettings
from bitquorum.settings.words import WordFormat
from bitquorum.signals.banks import TUNINGS


def random_bank(rng, formats, frame):
    channels = [Channel(each.bits, int(rng.integers(each.bits - 2))) for each in formats]
    filters, widths = [], [bits - dropped for bits, dropped in channels]
    for kind in rng.permutation([0, 0, 0, 1, 1, 2, 2]):
        source = int(rng.choice(np.flatnonzero(np.array(widths) < 20)))
        powers, damping = TUNINGS[rng.integers(len(TUNINGS))]
        delay, subtracts, halves = rng.choice([1, 2, 3, 5, 20]), *rng.integers(2, size=2).tolist()
        stages = (
            Comb(source=source, delay=delay, subtracts=subtracts, halves=halves),
            Smoother(source=source, shift=rng.integers(1, 5)),
            Resonator(source=source, powers=powers, damping=damping),
        )
        filters.append(stages[kind])
        widths += stages[kind].widths(widths[source], frame)
    for source in range(len(widths) if frame > 1 else 0):
        filters.append(FrameSum(source=source, of_magnitudes=rng.random() < 0.7, dropped=rng.integers(2)))
    return FilterBank(channels=channels, filters=filters, frame=frame)


def random_samples(rng, formats, count):
    """Noise whose size changes now and then."""
    least, greatest = np.transpose([(each.least, each.greatest) for each in formats])
    sizes = rng.choice([0.01, 0.05, 0.15], (count // 16 + 1, len(formats))).repeat(16, axis=0)[:count]
    return (least + (greatest - least) * (0.5 + sizes * rng.standard_normal(sizes.shape)).clip(0, 1)).astype(np.int64)


def _taps(rng, bank, formats):
    samples, taps = random_samples(rng, formats, 64 * bank.frame), set()
    for band, values in Bands(bank, formats, bank.readable, 1).run(samples[:, None]):
        most = (1 << bank.widths[band] - 1) - 1
        bounds = np.quantile(values, rng.uniform(0.2, 0.8, rng.integers(3))).clip(-most, most)
        taps |= {Tap(band, int(bound), int(delay)) for bound in bounds for delay in rng.choice([0, 0, 1, 5], 2)}
    return sorted(taps)


def _member(rng, taps, outputs, tables):
    layer = [(rng.integers(taps, size=4).tolist(), int(rng.integers(1 << 16))) for _ in range(outputs * tables)]
    return TableMember(
        inputs=taps,
        code_bits=1,
        input_sources=(),
        comparators=[(tap, 0) for tap in range(taps)],
        layers=[layer],
        addends=[[(output * tables + table, 0) for table in range(tables)] for output in range(outputs)],
    )


def random_signal_ensemble(seed):
    rng = np.random.default_rng(seed)
    formats = [WordFormat(bits=rng.integers(6, 13), signed=rng.random() < 0.5) for _ in range(rng.integers(1, 4))]
    frame, overlap = int(rng.choice([1, 1, 2, 5])), int(rng.choice([1, 2, 3, 17], p=[0.35, 0.3, 0.25, 0.1]))
    stride = frame * int(rng.choice([1, 2] if overlap > 3 else [1, 3, 7, 20] if frame > 1 else [1, 5, 8, 32]))
    stride += stride * overlap == 1
    bank, members, kind = random_bank(rng, formats, frame), int(rng.integers(1, 4)), seed % 4
    taps, outputs, tables = _taps(rng, bank, formats), int(rng.integers(1 + (kind > 0), 5)), int(rng.integers(1, 6))
    biases = rng.integers(4, size=(members, outputs)) << rng.integers(3)
    path = SignalPath(
        window=stride * overlap,
        stride=stride,
        bank=bank,
        taps=taps,
        biases=(biases * (rng.random((members, 1)) < 0.8)).tolist(),
        ram_from=rng.choice([None, 3, 5]),
    )
    votes = dict(
        sends_scores=rng.random() < 0.3,
        weights=(1,) * members,
        review_votes=rng.integers(members + 1),
        review_lead=rng.choice([None, 1 + path.ticks // 4]),
        novel_below=rng.choice([None, members * (2 + tables * path.ticks * 2 // 3)]),
    )
    if kind == 0:
        voter = ParallelQuantiles(sends_scores=votes["sends_scores"])
    elif kind == 1 or stride <= outputs:
        voter = ParallelVote(majority=rng.random() < 0.5, **votes)
    else:
        voter = RunningVote(majority=False, **votes)
    ports = [Port(format=each, limits=(each.least + 3, each.greatest - int(rng.choice([0, 5])))) for each in formats]
    ensemble = Ensemble(
        members=[_member(rng, len(taps), outputs, tables) for _ in range(members)],
        passes=1,
        length=path.ticks,
        voter=voter,
        head_starts=rng.integers(3, size=outputs).tolist() if kind and rng.random() < 0.3 else (),
        backpressure=rng.random() < 0.8,
        front_end=FrontEnd(ports=ports),
        signal=path,
    )
    return paced(ensemble, FpgaSettings(clock_mhz=rng.choice([40, 100, 250])))


def random_recordings(ensemble, lengths, seed=0):
    samples = random_samples(np.random.default_rng(seed), ensemble.formats, sum(lengths))
    return Windows.all_of(samples, np.cumsum([0, *lengths]), ensemble.signal.window, ensemble.signal.stride)


def answers_by_recording(ensemble, windows):
    """The packed answers, from one recording at a time."""
    recordings = map(windows.recording, range(len(windows.starts) - 1))
    return [word for each in recordings for word in ensemble.pack_answers(Model(ensemble).answer(each))]
