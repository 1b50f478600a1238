"""A multilayer perceptron, with everything linear folded into its layers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_softmax, softmax

from bitquorum.spec.digest import digest

Tail = Literal["Softmax", "LogSoftmax", "Sigmoid"]


@dataclass(frozen=True)
class Dense:
    """A fully connected layer."""

    weights: NDArray[np.float64]
    """The shape is (neurons, inputs)."""
    biases: NDArray[np.float64]
    ceiling: float | None
    """Values are clipped to between 0 and this, which is infinite for a ReLU. The last layer has None."""

    def __call__(self, x: NDArray[np.floating]) -> NDArray[np.float64]:
        values: NDArray[np.float64] = x @ self.weights.T + self.biases
        return values if self.ceiling is None else values.clip(0, self.ceiling)


@dataclass(frozen=True)
class Mlp:
    """A chain of dense layers, which may end in a function that turns logits into probabilities."""

    name: str
    layers: tuple[Dense, ...]
    tail: Tail | None = None
    labels: tuple[str, ...] = ()
    """The labels of the classes, if the network carries them."""
    dropout: float = 0.0

    @property
    def inputs(self) -> int:
        return int(self.layers[0].weights.shape[1])

    @property
    def outputs(self) -> int:
        return len(self.layers[-1].biases)

    def digest(self) -> str:
        """Hash all that decides the network's outputs."""
        layers = (digest(layer.weights.tobytes(), layer.biases.tobytes(), layer.ceiling) for layer in self.layers)
        return digest(self.tail, self.labels, *layers)

    def logits(self, x: NDArray[np.floating]) -> NDArray[np.float64]:
        """Return the last layer's values."""
        for layer in self.layers[:-1]:
            x = layer(x)
        return self.layers[-1](x)

    def __call__(self, x: NDArray[np.floating]) -> NDArray[np.float64]:
        """Return what the source network gives, up to any label that it picks."""
        values = self.logits(x)
        if self.tail == "Sigmoid":
            values = expit(values)
        elif self.tail:
            values = (softmax if self.tail == "Softmax" else log_softmax)(values, axis=1)
        return values
