"""From imported networks to members of lane neurons, which are pruned, rounded and fine-tuned to imitate them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum import progress
from bitquorum.data import Rows
from bitquorum.spec.resolved import ResolvedDesign
from bitquorum.spec.schema import Schema
from bitquorum.spec.settings import Design
from bitquorum.train import plan
from bitquorum.train.importing import adapt
from bitquorum.train.importing.mlp import Mlp
from bitquorum.train.kind import Learned, Lesson
from bitquorum.train.lanes import wiring
from bitquorum.train.lanes.descent import Schedule, descend
from bitquorum.train.lanes.network import FloatLayer
from bitquorum.train.lanes.weights import LaneWeights
from bitquorum.train.objective import Units
from bitquorum.train.split import Split, draw_rows
from bitquorum.train.tasks import TASKS

_SCALING_ROWS = 10_000
_RATE = 0.01


def _start_from(floats: Sequence[FloatLayer], member: int, network: Mlp, keep: float, units: Units) -> None:
    """Copy a network into one member, so that its scores in `units` are the network's outputs."""
    for k, (learned, layer) in enumerate(zip(floats, network.layers, strict=True)):
        weights, biases = layer.weights, layer.biases
        if not learned.hidden:
            # What all classes have in common would only use up lanes.
            if len(biases) > 1:
                weights, biases = weights - np.median(weights, axis=0), biases - np.median(biases)
            weights, biases = weights / units.scale, (biases - units.offset) / units.scale
        # Neurons that a narrower network lacks keep their small random weights, and start with no reader.
        neurons, reads = weights.shape
        learned.weights[member, :neurons] = 0
        learned.weights[member, :neurons, :reads] = weights / (keep if k else 1)
        learned.centres[member, :neurons] = biases + learned.weights[member, :neurons] @ learned.means


def _with_one_layer_cut(network: Mlp, k: int, limits: FloatLayer, x: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return a network's outputs when its layer `k` alone is cut to a fan-in and rounded to fit its lanes."""
    layer = network.layers[k]
    for earlier in network.layers[:k]:
        x = earlier(x)
    ranks = np.argsort(np.argsort(-np.abs(layer.weights) * x.std(axis=0), axis=1), axis=1)
    weights = layer.weights * (ranks < limits.fan_in)
    step = np.abs(weights).sum(axis=1, keepdims=True) / (limits.lanes * limits.phases) + 1e-300
    weights = np.round(weights / step) * step
    cut = replace(layer, weights=weights, biases=layer.biases + (layer.weights - weights) @ x.mean(axis=0))
    return replace(network, layers=(cut, *network.layers[k + 1 :])).logits(x)


@dataclass(frozen=True)
class Sources:
    """Imported networks, matched to a table."""

    on_table: list[Mlp]
    """These take the table's own numbers."""
    on_streams: list[Mlp]
    """These take input densities, and all have the same depth."""
    numbers: pd.DataFrame
    """The training rows' number columns, used or not."""

    @classmethod
    def of(
        cls, networks: Sequence[Mlp], schema: Schema, numbers: pd.DataFrame, scale: float, output: int | None
    ) -> "Sources":
        """Match networks to a table whose numbers they take times `scale`. `output` picks one of a regressor's."""
        depth = max(len(network.layers) for network in networks) - 1
        matched = [adapt.for_table(each, schema, numbers.shape[1], scale, output) for each in networks]
        sample = numbers.iloc[:: len(numbers) // _SCALING_ROWS + 1]
        return cls(matched, [adapt.for_streams(each, schema, sample, depth) for each in matched], numbers)

    @property
    def hidden(self) -> list[int]:
        """The widths of hidden layers that can hold any of the networks."""
        widths = [[len(layer.biases) for layer in network.layers[:-1]] for network in self.on_streams]
        return [max(layer) for layer in zip(*widths, strict=True)]

    def outputs(self, numbers: pd.DataFrame) -> NDArray[np.float64]:
        """Return the networks' logits or values, with shape (networks, rows, outputs)."""
        return np.array([network.logits(numbers.to_numpy()) for network in self.on_table])

    def fine_tune(self, asked: Design, schema: Schema, rows: Split) -> Learned:
        """The members take the networks in turn, and learn to give their outputs on the fitting rows."""
        design, task = plan.resolve(asked, schema, len(rows)), TASKS[schema.task]
        rng, codes = np.random.default_rng([design.seed, 2]), rows.fitting.codes
        turns = np.arange(design.ensemble.members) % len(self.on_table)
        outputs = self.outputs(self.numbers.iloc[rows.fitted])
        wanted = outputs[turns] if len(outputs) > 1 else outputs[0]
        objective = task.imitation(design, wanted, rows.fitting.targets)

        floats = wiring.untrained(design, codes, objective.outputs, rng)
        for member, turn in enumerate(turns):
            _start_from(floats, member, self.on_streams[turn], 1 - design.network.dropout, objective.units)
        for learned in floats:
            learned.choose_biases()
        schedule = replace(Schedule.of(design), rate=_RATE, eased=True)
        lesson = Lesson(codes, objective, draw_rows(design, task.row_weights(design, schema, rows.fitting)))
        with progress.task("Pruning and fine-tuning", schedule.steps) as advance:
            descend(floats, lesson, schema.bits, schedule, rng, advance)
        return Learned(LaneWeights(floats, objective.units), objective, chosen={}, unseen_loss=0)

    def layer_qualities(self, design: ResolvedDesign, schema: Schema, rows: Rows) -> list[float]:
        """Return the quality with each layer alone cut to its fan-in and rounded, before any fine-tuning."""
        layers = wiring.untrained(design, rows.codes, len(schema.labels) or 1, np.random.default_rng(0))
        densities, task = rows.codes / 2**schema.bits, TASKS[schema.task]
        return [
            task.judge(
                np.array([_with_one_layer_cut(each, k, layer, densities) for each in self.on_streams]), rows.targets
            )
            for k, layer in enumerate(layers)
        ]
