"""Gradient descent on all members at once, with the hardware in the forward pass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from bitquorum.train.network import FloatLayer, Floats

Loss = Callable[[Floats, NDArray[np.intp]], Floats]
"""From scores per tick (members, batch, outputs) and the batch's row numbers to the gradient on those scores."""

BATCH = 64
_PRUNE_FROM, _PRUNE_UNTIL, _SETTLE_AT, _QUANTISE_FROM = 0.05, 0.5, 0.7, 0.6


@dataclass(frozen=True)
class Schedule:
    """How long and how roughly to train. Each noise is a standard deviation."""

    steps: int
    rate: float
    input_noise: float
    """As a share of each input's own spread."""
    stream_noise: float
    """Of one lane's mean over a pass."""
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
    """Zero mean and unit variance. Uniform draws cost a fraction of normal ones, and train as well."""
    return (rng.random(shape, np.float32) - 0.5) * 12**0.5


def _gradients(
    layers: Sequence[FloatLayer],
    streams: Floats,
    rows: NDArray[np.intp],
    loss: Loss,
    schedule: Schedule,
    quantise: bool,
    rng: np.random.Generator,
) -> list[tuple[Floats, Floats]]:
    """One pass forward and back. `streams` arrives with the inputs filled in, and leaves with the neurons too."""
    tape, start = [], layers[0].reads.stop
    for layer in layers:
        weights, centres = layer.affine(quantise)
        centred = streams[:, :, layer.reads] - layer.means
        value = centred @ weights.transpose(0, 2, 1) + centres[:, None]
        value += schedule.stream_noise * layer.lanes**0.5 * _noise(rng, value.shape)
        span = slice(start, start := start + value.shape[2])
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
        local = upstream[:, :, span] * slope if layer.hidden else loss(value, rows)
        gradients.append((local.transpose(0, 2, 1) @ centred, local.sum(axis=1)))
        if layer is not layers[0]:
            upstream[:, :, layer.reads] += local @ weights
    return gradients[::-1]


def descend(
    layers: Sequence[FloatLayer],
    codes: NDArray[np.uint16],
    bits: int,
    draws: NDArray[np.intp],
    loss: Loss,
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
    overloads = [schedule.eased * max(0.0, float(layer.loads().max()) - layer.lanes) for layer in layers]
    # One thread is faster on matrices this small, and gives the same sums on every run.
    with threadpool_limits(1):
        for step in range(schedule.steps):
            done = step / schedule.steps
            rows = np.take_along_axis(draws, rng.integers(draws.shape[1], size=(members, BATCH)), axis=1)
            streams[:, :, :inputs] = codes[rows] * np.float32(2.0**-bits) + jitter * _noise(rng, (BATCH, inputs))
            gradients = _gradients(layers, streams, rows, loss, schedule, done >= _QUANTISE_FROM, rng)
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
                    layer.choose_floors()
                    layer.limit = layer.lanes + left * overload
                layer.shrink()
            advance()
