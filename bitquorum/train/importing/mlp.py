"""A multilayer perceptron, with everything linear folded into its layers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_softmax, softmax

Tail = Literal["Softmax", "LogSoftmax", "Sigmoid"]


@dataclass(frozen=True)
class Dense:
    weights: NDArray[np.float64]
    """Shape (neurons, inputs)."""
    biases: NDArray[np.float64]
    ceiling: float | None
    """Values are clipped to between 0 and this, which is infinite for a ReLU. The last layer has None."""

    def __call__(self, x: NDArray[np.floating]) -> NDArray[np.float64]:
        values: NDArray[np.float64] = x @ self.weights.T + self.biases
        return values if self.ceiling is None else values.clip(0, self.ceiling)


@dataclass(frozen=True)
class Mlp:
    name: str
    layers: tuple[Dense, ...]
    tail: Tail | None = None
    labels: tuple[str, ...] = ()
    """Of the classes, if the network carries them."""
    dropout: float = 0.0

    @property
    def inputs(self) -> int:
        return int(self.layers[0].weights.shape[1])

    @property
    def outputs(self) -> int:
        return len(self.layers[-1].biases)

    def logits(self, x: NDArray[np.floating]) -> NDArray[np.float64]:
        for layer in self.layers[:-1]:
            x = layer(x)
        return self.layers[-1](x)

    def __call__(self, x: NDArray[np.floating]) -> NDArray[np.float64]:
        """What the source network gives, up to any label that it picks."""
        values = self.logits(x)
        if self.tail == "Sigmoid":
            values = expit(values)
        elif self.tail:
            values = (softmax if self.tail == "Softmax" else log_softmax)(values, axis=1)
        return values
