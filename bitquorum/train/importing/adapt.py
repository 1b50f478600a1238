"""Matching an imported network to the user's table, and scaling it to what streams can carry."""

from dataclasses import replace
from math import inf

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.errors import InputError
from bitquorum.spec.schema import Schema
from bitquorum.train.importing.mlp import Dense, Mlp

_TOP_SHARE = 0.999
"""Of a neuron's values, this share stays below the top of its stream."""


def _class_order(network: Mlp, outputs: int, labels: tuple[str, ...]) -> list[int]:
    """Return the output that stands for each of the table's classes."""
    names = network.labels or tuple(map(str, range(outputs)))
    plain = [name.removesuffix(".0") for name in names]
    if len(names) == outputs and all(label in names or label in plain for label in labels):
        return [names.index(label) if label in names else plain.index(label) for label in labels]
    if network.labels or len(labels) != outputs:
        raise InputError(
            f"{network.name} has {outputs} classes ({', '.join(names[:8])}), and the data has {len(labels)} "
            f"({', '.join(labels[:8])}). Check --target"
        )
    return list(range(outputs))


def for_table(network: Mlp, schema: Schema, columns: int, scale: float, output: int | None) -> Mlp:
    """Return the network from the table's own units to one value for each of its classes, or to its target."""
    if network.inputs != columns:
        raise InputError(
            f"{network.name} takes {network.inputs} inputs, and the data has {columns} number columns besides the "
            "target. They are matched in order; name any others in data.ignore"
        )
    layers = [replace(network.layers[0], weights=network.layers[0].weights * scale), *network.layers[1:]]
    weights, biases = layers[-1].weights, layers[-1].biases
    if schema.task == "classify":
        if output is not None:
            raise InputError('--output picks one output of a regressor. For that, set data.task = "regress"')
        if network.outputs == 1:
            weights, biases = np.vstack([0 * weights, weights]), np.append(0, biases)
        picked = _class_order(network, len(biases), schema.labels)
    elif network.tail:
        raise InputError(f'{network.name} ends in {network.tail}, so it classifies. Set data.task = "classify"')
    elif (output is None and network.outputs > 1) or (output or 0) >= network.outputs:
        raise InputError(
            f"{network.name} has {network.outputs} outputs. Pick one with --output, from 0 to {network.outputs - 1}"
        )
    else:
        picked = [output or 0]
    return replace(network, layers=(*layers[:-1], Dense(weights[picked], biases[picked], None)))


def for_streams(network: Mlp, schema: Schema, rows: pd.DataFrame, depth: int) -> Mlp:
    """Return the network from input densities, through `depth` hidden layers whose values on `rows` fill [0, 1]."""
    inputs = {each.column: each for each in schema.inputs}
    first, kept = network.layers[0], rows.columns.get_indexer(pd.Index(list(inputs)))
    # A column that is left out counts as its mean.
    start = np.array([inputs[name].low if name in inputs else rows[name].mean() for name in rows.columns], np.float64)
    spans = np.array([(each.high - each.low) / (1 - 0.5**schema.bits) for each in schema.inputs])
    layers = [
        Dense(first.weights[:, kept] * spans, first.biases + first.weights @ start, first.ceiling),
        *network.layers[1:],
    ]
    values: NDArray[np.float64] = ((rows.to_numpy()[:, kept] - start[kept]) / spans).clip(0, 1)
    while len(layers) <= depth:
        # No value here is negative, so an identity layer passes them all.
        width = layers[-1].weights.shape[1]
        layers.insert(-1, Dense(np.eye(width), np.zeros(width), inf))
    for k in range(depth):
        layer, values = layers[k], layers[k](values)
        tops = np.quantile(values, _TOP_SHARE, axis=0)
        tops = np.where(tops > 0, tops, np.abs(layer.weights).sum(axis=1) + np.abs(layer.biases) + 1e-9)
        layers[k] = Dense(layer.weights / tops[:, None], layer.biases / tops, 1.0)
        layers[k + 1] = replace(layers[k + 1], weights=layers[k + 1].weights * tops * values.any(axis=0))
        values = (values / tops).clip(0, 1)
    return replace(network, layers=tuple(layers))
