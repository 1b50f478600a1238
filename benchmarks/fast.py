"""The `fast` design: early stop, and LUTs x time against binary arithmetic."""

from collections.abc import Iterator
from math import sqrt
from statistics import mean

import numpy as np
from alkaid.trace import FVArrayInput, HWConfig, trace
from alkaid.trace.ops import quantize, relu
from alkaid.types import CombLogic
from matplotlib.figure import Figure

from benchmarks import binary
from benchmarks.common import IMAGES, PLACER_SEEDS, Row, over_seeds, placements, spread
from bitquorum.circuit.clocks import Clocks
from bitquorum.circuit.lanes.member import LaneMember
from bitquorum.flow.store.build import Build
from bitquorum.model.ensemble import Model
from bitquorum.model.lanes import exact


def _point(builds: list[Build], vary) -> tuple[float, float, float]:
    """Mean clocks between answers, accuracy, and share changed, with each build's ensemble varied."""
    points = []
    for build in builds:
        full, rows = build.trained.ensemble.model_copy(update={"early_stop": None}), build.held_out
        ensemble = full.model_copy(update=vary(build.trained.ensemble))
        answers, unhurried = Model(ensemble).answer(rows.words), Model(full).answer(rows.words)
        interval = Clocks.of(ensemble).interval(answers.ticks.sum(axis=1)).mean()
        points.append((interval, np.mean(answers.class_ == rows.targets), np.mean(answers.class_ != unhurried.class_)))
    return tuple(np.mean(points, axis=0))


def _plot(builds: list[Build]) -> None:
    fixed = [_point(builds, lambda _, n=n: {"length": n}) for n in (13, 16, 20, 24, 28, 32, 40, 48)]
    early = [
        _point(builds, lambda e, n=n: {"early_stop": e.early_stop.model_copy(update={"lead": n})})
        for n in (1, 2, 3, 4, 6, 8, 12, 16, 24)
    ]
    chosen = _point(builds, lambda e: {"early_stop": e.early_stop})
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, k, label in zip(
        figure.subplots(1, 2), (1, 2), ("accuracy, %", "differ from the full length, %"), strict=True
    ):
        for points, name in ((fixed, "fixed length"), (early, "early stop, by lead")):
            axes.plot([each[0] for each in points], [100 * each[k] for each in points], "o-", markersize=4, label=name)
        axes.plot(chosen[0], 100 * chosen[k], "k*", markersize=12, label="calibrated to 1%")
        axes.set(xlabel="mean clocks between answers", ylabel=label)
        axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(IMAGES / "early-stop.png", dpi=100)


def _in_binary(member: LaneMember, hidden_bits: int) -> CombLogic:
    """Trace the member's scores in binary arithmetic."""
    given = FVArrayInput((member.inputs,), HWConfig(1, -1, -1))
    values, start = quantize(given, 0, 0, member.source.bits), 0
    for layer, span in zip(member.layers, member.spans(), strict=True):
        weights, biases = exact.affine(layer, span.start)
        # Rounding costs nothing when its half step is part of the bias.
        biases = biases / layer.phases + bool(layer.state_bits) * 0.5 ** (hidden_bits + 1)
        values, start = values @ (weights[:, start:].T / layer.phases) + biases, span.start
        if layer.state_bits:
            values = quantize(relu(values), 0, 0, hidden_bits, "SAT", "TRN")
    return trace(given, values, keep_dead_inputs=True)


def _binary_accuracy(build: Build, hidden_bits: int) -> float:
    member, rows = build.trained.ensemble.members[0], build.held_out
    scores = _in_binary(member, hidden_bits).predict(rows.words / 2**member.source.bits)
    return float(np.mean(scores.argmax(axis=1) == rows.targets))


def _narrowest(builds: list[Build]) -> tuple[int, float]:
    """Find the fewest bits of a hidden value that match the stochastic members' mean accuracy, and that accuracy."""
    wanted = mean(build.report.accuracy.test for build in builds)
    for hidden_bits in range(1, 9):
        accuracy = mean(_binary_accuracy(build, hidden_bits) for build in builds)
        if accuracy >= wanted:
            break
    return hidden_bits, accuracy


def measure() -> Iterator[Row]:
    builds = over_seeds("fast", "fast")
    reports = [build.report for build in builds]
    _plot(builds)
    accuracies, clocks = [r.accuracy.test for r in reports], [r.latency.mean_interval_clocks for r in reports]
    yield Row("Accuracy, bit-exact", spread(accuracies, ".2%", mean), "97.2% or more", mean(accuracies) >= 0.972)
    yield Row("Clocks between answers", spread(clocks, ".1f", mean), "24 or fewer", mean(clocks) <= 24)
    changed = [report.early_stop.changed for report in reports]
    error = 2 * sqrt(0.01 * 0.99 / sum(report.data.held_out_rows for report in reports))
    # The calibration promises an upper bound. One that was too wary would show in the clocks.
    target = f"1% at most, with {error:.2%} for sampling"
    yield Row("Answers changed by stopping", spread(changed, ".2%", mean), target, mean(changed) <= 0.01 + error)
    placed = placements(builds[0])
    luts, rates = placed[0].resources.luts, [report.timing.fmax_mhz for report in placed]
    costs = [luts * mean(clocks) / rate for rate in rates]
    yield Row("LUTs and flip-flops", f"{luts:,} and {placed[0].resources.ffs:,}")
    yield Row("Fmax, MHz", spread(rates, ".1f"))
    yield Row("LUTs x µs per answer", spread(costs, ".1f"))
    hidden_bits, accuracy = _narrowest(builds)
    circuit = binary.route(_in_binary(builds[0].trained.ensemble.members[0], hidden_bits), PLACER_SEEDS[:1])
    yield Row("alkaid: accuracy", f"{accuracy:.2%} with {hidden_bits}-bit hidden values")
    yield Row("alkaid: LUTs and flip-flops", f"{circuit.luts:,} and {circuit.ffs:,}")
    yield Row("alkaid: Fmax, MHz", spread(circuit.rates, ".1f"))
    their_cost = circuit.luts / circuit.rates[0]
    yield Row("alkaid: LUTs x µs per answer", f"{their_cost:.1f}")
    yield Row("The cost of lanes over alkaid's", spread([cost / their_cost for cost in costs], ".2f"))
