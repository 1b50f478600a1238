"""Reads a fitted scikit-learn MLP."""

from math import inf
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.validation import check_is_fitted

from bitquorum.errors import InputError
from bitquorum.train.importing.mlp import Dense, Mlp, Tail

_TAILS: dict[str, Tail | None] = {"softmax": "Softmax", "logistic": "Sigmoid", "identity": None}


def _scaling(scaler: Any) -> tuple[Any, Any]:
    """The factor and the shift of each column."""
    if isinstance(scaler, MinMaxScaler) and not scaler.clip:
        return scaler.scale_, scaler.min_
    if not isinstance(scaler, StandardScaler | RobustScaler | MaxAbsScaler):
        raise InputError(f"{scaler} cannot be folded into the network. Only linear scalers may come before it")
    factor = 1.0 if scaler.scale_ is None else 1 / scaler.scale_
    centre = scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    return factor, 0.0 if centre is None else -centre * factor


def read_sklearn(model: Any) -> Mlp:
    """From an `MLPClassifier` or `MLPRegressor`, alone or after scalers in a `Pipeline`."""
    *scalers, network = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    if not isinstance(network, MLPClassifier | MLPRegressor):
        raise InputError(f"expected an MLPClassifier or MLPRegressor, not {type(network).__name__}")
    check_is_fitted(network)
    multilabel = network.out_activation_ == "logistic" and network.n_outputs_ > 1
    if network.activation != "relu" or network.out_activation_ not in _TAILS or multilabel:
        raise InputError('the hardware needs activation="relu", one label for each row, and no output link')
    weights, biases = [each.T.astype(np.float64) for each in network.coefs_], list(network.intercepts_)
    for factor, shift in map(_scaling, reversed(scalers)):
        weights[0], biases[0] = weights[0] * factor, biases[0] + (weights[0] * shift).sum(axis=1)
    layers = tuple(
        Dense(w, b, inf if k < len(weights) else None) for k, (w, b) in enumerate(zip(weights, biases, strict=True), 1)
    )
    labels = tuple(map(str, getattr(network, "classes_", ())))
    return Mlp(type(network).__name__, layers, _TAILS[network.out_activation_], labels)
