"""Members that organise themselves: `stdp` beside k-means, learning in the circuit, and novelty with no labels."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from benchmarks.common import BUILDS, IMAGES, SEEDS, Row, built, over_seeds, placements, spread
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.data.encoding import read_rows
from bitquorum.flow.store.build import Build
from bitquorum.flow.train import training_rows
from bitquorum.flow.verilog import core_on_disk
from bitquorum.model.ensemble import Model
from bitquorum.model.spiking.learning import answer_and_learn
from bitquorum.report.spiking.weights import learned_weights
from bitquorum.sim.runner import Circuit, compiled
from bitquorum.sim.script import PORTS
from bitquorum.sim.simulators import simulator
from bitquorum.sim.spiking.learning import check_learning
from bitquorum.train.spiking.trainer import named

LABELS, LEARNED_ROWS = 150, 2000


def _accuracy(ensemble: Ensemble, build: Build) -> float:
    return float(np.mean(Model(ensemble).answer(build.held_out.words).class_ == build.held_out.targets))


def _k_means(build: Build, centres: int) -> float:
    """Cluster the same codes, and give each centre the commonest label of its rows."""
    rows, held_out = training_rows(build), build.held_out
    clusters = KMeans(centres, random_state=0).fit(rows.words)
    names = pd.crosstab(clusters.labels_, rows.targets).idxmax(axis=1).to_numpy()
    return float(np.mean(names[clusters.predict(held_out.words)] == held_out.targets))


def _with_few_labels(seed: int) -> float:
    train, test = train_test_split(load_digits(as_frame=True).frame, random_state=seed)
    files = [BUILDS / f"digits-{seed}.{part}.csv" for part in ("train", "test")]
    train.assign(target=train.target[:LABELS].astype("Int64")).to_csv(files[0], index=False)
    test.to_csv(files[1], index=False)
    changes = {"data.path": str(files[0]), "data.test": str(files[1]), "seed": seed}
    return built(f"stdp-few-{seed}", "stdp", changes).report.accuracy.test


def _in_the_circuit() -> Iterator[Row]:
    build = built("stdp-random", "stdp", {"train.steps": 0})
    ensemble, codes = build.trained.ensemble, training_rows(build).recoded(build.trained.encoding).words
    rows = codes[np.random.default_rng(0).integers(len(codes), size=LEARNED_ROWS)]
    circuit = Circuit(build.design.fpga.top, {"core.v": core_on_disk(build)}, PORTS)
    with compiled(circuit, simulator("verilator")) as simulation:
        wrong = len(check_learning(simulation, ensemble, rows).mismatches)
    yield Row(f"From random weights, {LEARNED_ROWS:,} rows in the circuit: mismatches", str(wrong), "0", not wrong)
    learned = answer_and_learn(ensemble, rows)[1]
    renamed = learned.replaced(
        members=tuple(named(each, codes, training_rows(build).targets) for each in learned.members)
    )
    before, after = build.report.accuracy.test, _accuracy(renamed, build)
    yield Row("Accuracy before, and after naming them again", f"{before:.1%}, {after:.1%}", "higher", after > before)
    yield Row("After, with the names of the random weights", f"{_accuracy(learned, build):.1%}")


def _learning_on(build: Build) -> float:
    codes = training_rows(build).recoded(build.trained.encoding).words
    rows = codes[np.random.default_rng(0).integers(len(codes), size=5 * LEARNED_ROWS)]
    return _accuracy(answer_and_learn(build.trained.ensemble, rows)[1], build)


def _novelty(data: Path) -> Iterator[Row]:
    folder, files = data / "cases" / "tables", {part: BUILDS / f"ok.{part}.csv" for part in ("train", "test")}
    for part, path in files.items():
        pd.read_csv(folder / f"vibration.{part}.csv").query("label == 'ok'").drop(columns="label").to_csv(
            path, index=False
        )
    changes = {"network.neuron": "spiking", "data.target": False, "data.test": str(files["test"])}
    builds, caught = over_seeds("vibration", files["train"], changes), []
    for build in builds:
        rows = read_rows(folder / "vibration.novel.csv", build.trained.encoding, build.design.data)
        caught.append(float(Model(build.trained.ensemble).answer(rows.words).novel.mean()))
    alarms = [build.report.novelty.flagged for build in builds]
    yield Row("vibration: unseen conditions flagged", spread(caught, ".1%", mean), "90% or more", min(caught) >= 0.9)
    yield Row("Its ordinary rows flagged", spread(alarms, ".1%", mean), "10% at most", max(alarms) <= 0.1)


def measure(data: Path) -> Iterator[Row]:
    builds = over_seeds("stdp", "stdp")
    (IMAGES / "weights.png").write_bytes(learned_weights(builds[0].trained))
    voted, alone = [b.report.accuracy.test for b in builds], [mean(b.report.accuracy.members) for b in builds]
    yield Row("`stdp`: accuracy", spread(voted, ".2%", mean), "93% or more", mean(voted) >= 0.93)
    yield Row("Its mean member", spread(alone, ".2%", mean), "2 points less", mean(voted) - mean(alone) >= 0.02)
    few = [_with_few_labels(seed) for seed in SEEDS]
    yield Row(f"With {LABELS} labels", spread(few, ".2%", mean), "88% or more", mean(few) >= 0.88)
    later = [_learning_on(build) for build in builds]
    yield Row(f"After {5 * LEARNED_ROWS:,} more rows, with the same names", spread(later, ".2%", mean))
    neurons, members = builds[0].design.network.hidden[0], builds[0].design.ensemble.members
    for centres in (neurons, members * neurons):
        yield Row(f"k-means with {centres} centres", spread([_k_means(b, centres) for b in builds], ".2%", mean))
    (placed,) = placements(builds[0], asked_mhz=120, seeds=[1])
    cells, rate = placed.resources, placed.timing.fmax_mhz
    yield Row(
        "LUTs, and their estimate", f"{cells.luts:,}, {placed.estimate.luts:,}", "12,000 or fewer", cells.luts <= 12_000
    )
    yield Row("Flip-flops and block RAMs", f"{cells.ffs:,} and {cells.brams}")
    yield Row("Fmax, MHz", f"{rate:.0f}", "100 or more", rate >= 100)
    yield Row("Clocks between answers", f"{placed.latency.mean_interval_clocks:.0f}")
    yield from _in_the_circuit()
    yield from _novelty(data)
