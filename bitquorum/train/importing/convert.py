"""From imported networks to members: prune, quantise and fine-tune each against its source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from bitquorum import progress
from bitquorum.data import Rows
from bitquorum.spec.schema import Schema
from bitquorum.spec.settings import Design
from bitquorum.train import fit, objective, wiring
from bitquorum.train.descent import descend
from bitquorum.train.importing import adapt
from bitquorum.train.importing.mlp import Mlp
from bitquorum.train.network import FloatLayer
from bitquorum.train.objective import Units

_SCALING_ROWS = 10_000
_RATE = 0.01


@dataclass(frozen=True)
class Imported:
    """An imported network in two forms: on the table's own numbers, and on input densities."""

    on_table: Mlp
    on_streams: Mlp


def prepare(
    networks: Sequence[Mlp], design: Design, schema: Schema, numbers: pd.DataFrame, output: int | None
) -> list[Imported]:
    """`numbers` holds the training rows' number columns, used or not."""
    depth = max(len(network.layers) for network in networks) - 1
    matched = [adapt.for_table(each, schema, numbers.shape[1], design.data.scale, output) for each in networks]
    sample = numbers.iloc[:: len(numbers) // _SCALING_ROWS + 1]
    return [Imported(each, adapt.for_streams(each, schema, sample, depth)) for each in matched]


def _start_from(
    floats: Sequence[FloatLayer], member: int, network: Mlp, keep: float, scale: float, offset: float
) -> None:
    """Copy a network into one member. Its outputs become scores of `(output - offset) / scale`."""
    for k, (learned, layer) in enumerate(zip(floats, network.layers, strict=True)):
        weights, biases = layer.weights, layer.biases
        if not learned.hidden:
            # What all classes have in common would only use up lanes.
            if len(biases) > 1:
                weights, biases = weights - np.median(weights, axis=0), biases - np.median(biases)
            weights, biases = weights / scale, (biases - offset) / scale
        # Neurons that a narrower network lacks keep their small random weights, and start with no reader.
        neurons, reads = weights.shape
        learned.weights[member, :neurons] = 0
        learned.weights[member, :neurons, :reads] = weights / (keep if k else 1)
        learned.centres[member, :neurons] = biases + learned.weights[member, :neurons] @ learned.means


def fine_tune(
    design: Design, schema: Schema, imported: Sequence[Imported], rows: Rows, numbers: pd.DataFrame
) -> fit.Weights:
    """The members take the sources in turn, and learn to give their outputs on `rows`, whose numbers are `numbers`."""
    assert rows.targets is not None
    rng, members = np.random.default_rng([design.seed, 2]), design.ensemble.members
    floats = wiring.untrained(design.network, members, fit.mean_densities(rows, schema), len(schema.labels) or 1, rng)
    outputs = np.array([each.on_table.logits(numbers.to_numpy()) for each in imported])
    lanes, margin, units = floats[-1].lanes, design.train.margin or 1, None
    turn = np.arange(members) % len(imported) if len(imported) > 1 else 0
    if schema.task == "classify":
        loss = objective.cross_entropy(objective.smoothed(softmax(outputs, axis=2)[turn]), lanes, margin)
        scale = objective.sharpness(lanes, margin)
        offset = -scale * lanes / 2
    else:
        units = Units.of(np.append(outputs, rows.targets), lanes)
        loss, scale, offset = objective.squared_error(units.scores(outputs[turn][..., 0])), units.scale, units.offset
    for member in range(members):
        _start_from(
            floats, member, imported[member % len(imported)].on_streams, 1 - design.network.dropout, scale, offset
        )
    for learned in floats:
        learned.choose_floors()
    schedule = replace(fit.schedule(design), rate=_RATE, eased=True)
    with progress.task("Pruning and fine-tuning", schedule.steps) as advance:
        descend(
            floats,
            rows.codes,
            schema.bits,
            fit.bootstrap(design.ensemble, len(rows), rng),
            loss,
            schedule,
            rng,
            advance,
        )
    return fit.Weights(floats, units)


def score(outputs: Sequence[NDArray[np.float64]], rows: Rows) -> float:
    """The accuracy, or the RMSE, of the mean of some networks' outputs."""
    mean = np.mean([softmax(each, axis=1) if each.shape[1] > 1 else each for each in outputs], axis=0)
    if mean.shape[1] > 1:
        return float(np.mean(mean.argmax(axis=1) == rows.targets))
    return float(np.sqrt(np.mean((mean[:, 0] - rows.targets) ** 2)))


def layer_scores(imported: Sequence[Imported], floats: Sequence[FloatLayer], rows: Rows, bits: int) -> list[float]:
    """The score with each layer alone cut to its fan-in and rounded to its lanes, before any fine-tuning."""
    densities, scores = rows.codes / 2**bits, []
    for k, learned in enumerate(floats):
        outputs = []
        for network in (each.on_streams for each in imported):
            layer, x = network.layers[k], densities
            for earlier in network.layers[:k]:
                x = earlier(x)
            ranks = np.argsort(np.argsort(-np.abs(layer.weights) * x.std(axis=0), axis=1), axis=1)
            weights = layer.weights * (ranks < learned.fan_in)
            step = np.abs(weights).sum(axis=1, keepdims=True) / (learned.lanes * learned.phases) + 1e-300
            weights = np.round(weights / step) * step
            cut = replace(layer, weights=weights, biases=layer.biases + (layer.weights - weights) @ x.mean(axis=0))
            outputs.append(replace(network, layers=(cut, *network.layers[k + 1 :])).logits(x))
        scores.append(score(outputs, rows))
    return scores
