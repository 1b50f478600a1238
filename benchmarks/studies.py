"""The studies of the reference, with their plots, and what dropout costs."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.common import IMAGES, Row, built
from bitquorum.data.dataset import load_dataset
from bitquorum.flow.synth import packed
from bitquorum.flow.train import held_out_rows, training_rows
from bitquorum.report.plots import studies as plots
from bitquorum.studies.confidence import confidence
from bitquorum.studies.dropout import dropout
from bitquorum.studies.faults import faults
from bitquorum.studies.length import length
from bitquorum.studies.noise import noise

ALONE = {"ensemble.members": 1, "ensemble.passes": 8, "ensemble.bootstrap": 0}


def measure() -> Iterator[Row]:
    build, seconds = built("reference-0", "reference"), []
    plain, dropped = (built(f"dropout-{rate}", "reference", ALONE | {"network.dropout": rate}) for rate in (0, 0.25))
    rows = build.held_out

    def run(study, *arguments):
        started = time.perf_counter()
        result = study(*arguments)
        (IMAGES / f"{study.__name__}.png").write_bytes(getattr(plots, study.__name__)(result))
        seconds.append(time.perf_counter() - started)
        return result

    result = run(noise, build.trained, rows.words)
    (ideal, lfsr, _), ratio, (four, one) = result.ratios, result.variance_ratio, result.same_ticks
    yield Row("Variance ratio of five members", f"{ratio:.2f}", "4 to 6.5", 4 <= ratio <= 6.5)
    yield Row("Variance ratio of five passes", f"{lfsr.passes:.2f}", "3.5 or more", lfsr.passes >= 3.5)
    margin = 2 * np.hypot(four.standard_error, one.standard_error)
    measured = f"{four.variance:.5f} and {one.variance:.5f}"
    yield Row(
        "Ideal bits: variance of 4 x 256 and 1 x 1,024",
        measured,
        f"within {margin:.5f}",
        abs(four.variance - one.variance) <= margin,
    )
    what = "ratio with own and with shared input streams"
    own, shared = ideal.members, ideal.shared_inputs
    yield Row(f"Ideal bits: {what}", f"{own:.2f} and {shared:.2f}", "clearly smaller", shared < 0.9 * own)
    yield Row(f"LFSRs: {what}", f"{lfsr.members:.2f} and {lfsr.shared_inputs:.2f}")

    result = run(confidence, build.trained, held_out_rows(build), training_rows(build))
    for signal in result.signals:
        yield Row(
            f"AUROC of {signal.signal}: wrong answers, unseen classes",
            f"{signal.wrong_answers:.2f}, {signal.unseen_classes:.2f}",
        )
    result = run(faults, build.trained, rows.words, rows.targets)
    flips, stuck = next(each for each in result.flipped_bits if each.rate == 0.1), result.stuck[2]
    yield Row("10% of bits flipped: one member, ensemble", f"{flips.member:.1%}, {flips.ensemble:.1%}")
    yield Row("Two members stuck: accuracy", f"{stuck.ensemble:.1%}")
    yield Row("Two members stuck: rows kept where the rest agree", f"{stuck.kept:.0%}", "100%", stuck.kept == 1)
    run(length, build.design, load_dataset(build.design.data, 0))

    result = run(dropout, range(1, 11), 0.5, 0.25, 0.01, 200, (dropped.trained, rows.words, rows.targets))
    yield Row("Trials in which the masks miss epsilon", f"{result.missed:.1%}", "1% or fewer", result.missed <= 0.01)
    passed = sum(verdict.passed for verdict in result.mask_tests)
    yield Row("Mask tests passed", str(passed), "3", passed == 3)
    before, after = packed(plain).luts, packed(dropped).luts
    yield Row(
        "LUTs of one member with eight passes: plain, dropout 0.25",
        f"{before:,}, {after:,}",
        "15% more at most",
        after <= 1.15 * before,
    )
    yield Row("Their accuracy", f"{plain.report.accuracy.test:.2%}, {dropped.report.accuracy.test:.2%}")
    yield Row("The slowest study", f"{max(seconds):.0f} s", "120 s", max(seconds) < 120)
