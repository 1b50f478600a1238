"""Gradient descent on all members at once, with the hardware in the forward pass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from bitquorum.train.lanes.network import FloatLayer
from bitquorum.train.objective import Floats, Objective

BATCH = 64

# These are shares of the steps. The fan-in falls between the first two, and pruned weights may return until the last.
_PRUNE_FROM, _PRUNE_UNTIL, _QUANTISE_FROM, _SETTLE_AT = 0.05, 0.5, 0.6, 0.7


@dataclass(frozen=True)
class Schedule:
    """How long and how roughly to train. Each noise is a standard deviation."""

    steps: int
    rate: float
    input_noise: float
    """This is a share of each input's own spread."""
    stream_noise: float
    """This is the noise in one lane's mean over a pass."""
    dropout: float
    eased: bool = False
    """Whether the networks start out trained and overloaded. The limit on their loads then falls as they are pruned."""


class _Adam:
    def __init__(self, values: Floats) -> None:
        self._values, self._mean, self._square = values, np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: Floats, rate: float, step: int) -> None:
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient * gradient - self._square)
        size = rate * (1 - 0.99 ** (step + 1)) ** 0.5 / (1 - 0.9 ** (step + 1))
        self._values -= size * self._mean / (np.sqrt(self._square) + 1e-9)


def _noise(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Draw noise of mean 0 and variance 1. Uniform draws cost a fraction of normal ones, and train as well."""
    return (rng.random(shape, np.float32) - 0.5) * 12**0.5


def _gradients(
    layers: Sequence[FloatLayer],
    streams: Floats,
    rows: NDArray[np.intp],
    objective: Objective,
    schedule: Schedule,
    quantise: bool,
    rng: np.random.Generator,
) -> list[tuple[Floats, Floats]]:
    """Go forward and back once. `streams` arrives with the inputs filled in, and leaves with the neurons too."""
    tape, start = [], layers[0].reads.stop
    for layer in layers:
        weights, centres = layer.affine(quantise)
        centred = streams[:, :, layer.reads] - layer.means
        value = centred @ weights.transpose(0, 2, 1) + centres[:, None]
        value += schedule.stream_noise * layer.lanes**0.5 * _noise(rng, value.shape)
        span = slice(start, start + value.shape[2])
        start = span.stop
        slope = np.ones((), np.float32)
        if layer.hidden:
            # The small slope outside [0, 1] lets a silent or saturated neuron come back.
            slope = np.where((value > 0) & (value < 1), np.float32(1), np.float32(0.02))
            kept = rng.random(value.shape, np.float32) >= schedule.dropout if schedule.dropout else True
            streams[:, :, span] = value.clip(0, 1) * kept
            slope *= kept
        tape.append((layer, weights, centred, slope, span))

    upstream, gradients = np.zeros_like(streams), []
    for layer, weights, centred, slope, span in reversed(tape):
        local = upstream[:, :, span] * slope if layer.hidden else objective.gradient(value, rows)
        gradients.append((local.transpose(0, 2, 1) @ centred, local.sum(axis=1)))
        if layer is not layers[0]:
            upstream[:, :, layer.reads] += local @ weights
    return gradients[::-1]


def descend(
    layers: Sequence[FloatLayer],
    codes: NDArray[np.uint16],
    bits: int,
    draws: NDArray[np.intp],
    objective: Objective,
    schedule: Schedule,
    rng: np.random.Generator,
    advance: Callable[[], None],
) -> None:
    """Train `layers` in place. Member `m` sees the rows `draws[m]`, and `advance` is called after each step."""
    members, inputs = len(draws), codes.shape[1]
    streams = np.zeros((members, BATCH, layers[-1].reads.stop), np.float32)
    jitter = (schedule.input_noise * codes[:20_000].std(axis=0) / 2**bits).astype(np.float32)
    spreads = np.zeros((members, streams.shape[2]), np.float32)
    optimisers = [(_Adam(layer.weights), _Adam(layer.centres)) for layer in layers]
    overloads = [max(0.0, float(layer.loads().max()) - layer.lanes) if schedule.eased else 0.0 for layer in layers]
    # One thread is faster on matrices this small, and gives the same sums on every run.
    with threadpool_limits(1):
        for step in range(schedule.steps):
            done = step / schedule.steps
            rows = np.take_along_axis(draws, rng.integers(draws.shape[1], size=(members, BATCH)), axis=1)
            streams[:, :, :inputs] = codes[rows] * np.float32(2.0**-bits) + jitter * _noise(rng, (BATCH, inputs))
            gradients = _gradients(layers, streams, rows, objective, schedule, done >= _QUANTISE_FROM, rng)
            rewire = step % 8 == 0 and done < _SETTLE_AT
            if rewire:
                spreads += 0.2 * (streams.std(axis=1) - spreads)
            rate = schedule.rate * min(1, 50 * done + 0.02) * float(0.505 + 0.495 * np.cos(np.pi * done))
            for layer, (on_weights, on_centres), (weights, centres), overload in zip(
                layers, gradients, optimisers, overloads, strict=True
            ):
                layer.follow_limit(on_weights, on_centres)
                weights.step(on_weights * layer.allowed, rate, step)
                centres.step(on_centres, rate, step)
                # Pruned weights fade, so that only a steady gradient brings one back.
                layer.weights *= 1 - np.float32(rate) * ~layer.mask
                if rewire:
                    left = float(np.clip((_PRUNE_UNTIL - done) / (_PRUNE_UNTIL - _PRUNE_FROM), 0, 1)) ** 3
                    fan_in = round(layer.fan_in + left * (layer.weights.shape[2] - layer.fan_in))
                    layer.prune(fan_in, spreads[:, layer.reads])
                    layer.choose_biases()
                    layer.limit = layer.lanes + left * overload
                layer.shrink()
            advance()
