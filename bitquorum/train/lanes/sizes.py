"""The sizes of a network of lane neurons, where the design leaves them open: the usual ones, and those to try."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from math import ceil, sqrt
from typing import Any

import numpy as np

from bitquorum.circuit.lanes.layer import Lane, Layer, Neuron, Tap
from bitquorum.circuit.lanes.member import LaneMember
from bitquorum.circuit.schema import Schema
from bitquorum.settings import design_file, limits
from bitquorum.settings.data import Task
from bitquorum.settings.design import Design
from bitquorum.settings.network import FanIn, LaneNetwork, per_layer
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train.kind import Candidates, Changes
from bitquorum.train.sources import draw_sources

_SHAPES: list[Changes] = [
    # Neurons with few inputs are cheap, and suit tables whose columns each mean something alone.
    {"network.hidden": (40,), "network.fan_in": (4, 40), "network.lanes": (4, 7)},
    {"network.hidden": (24,)},
    {"network.hidden": (32, 16), "network.fan_in": (4, 12, 24), "network.lanes": (4, 7, 7)},
    {"network.hidden": (48, 24)},
    {"network.hidden": (96, 48)},
]
_NOISES: dict[Task, list[float]] = {"classify": [0.03, 0.12, 0.3, 0.55], "regress": [0.0, 0.05, 0.15, 0.3]}


@dataclass(frozen=True)
class Usual:
    """What suits one task. A regression needs finer weights, deeper states and longer streams."""

    phases: int
    state_bits: int
    length: int
    output_fan_in: int
    steps_per_row: int
    most_steps: int
    input_noise: float
    stream_noise: float
    """The standard deviation that training assumes for one lane's mean over a pass."""


USUAL: dict[Task, Usual] = {
    "classify": Usual(
        phases=16, state_bits=3, length=256, output_fan_in=24,
        steps_per_row=15, most_steps=3000, input_noise=1, stream_noise=0.03,
    ),
    "regress": Usual(
        phases=64, state_bits=6, length=4096, output_fan_in=52,
        steps_per_row=50, most_steps=12_000, input_noise=0.25, stream_noise=0.004,
    ),
}  # fmt: skip


def _widths(design: Design, schema: Schema) -> Iterator[tuple[int, ...]]:
    """Yield one hidden layer, as wide as the task is likely to need, and then ever narrower ones."""
    if design.network.hidden is not None:
        yield design.network.hidden
        return
    inputs = len(schema.inputs)
    width = 32 if inputs * (len(schema.labels) or 16) <= 64 else 64 if inputs <= 100 else 128
    design_file.changed(design, {"network.hidden": [width]})  # This refuses lists that are meant for more layers.
    while width >= 3:
        yield (width,)
        width = width * 3 // 4


def _usual_fan_in(design: Design, schema: Schema, hidden_layers: int) -> tuple[FanIn, ...]:
    inputs = len(schema.inputs)
    if design.network.wiring == "random":
        hidden, output = (3, 6) if inputs <= 2 else (8, 16)
    else:
        hidden, output = 12 if inputs <= 100 else 24, USUAL[schema.task].output_fan_in
    return (*(hidden for _ in range(hidden_layers)), output)


def _kept_weights(fan_in: FanIn | tuple[FanIn, ...], wiring: str, widths: list[int]) -> list[int]:
    """Count the weights that a neuron of each layer keeps. `widths` has the inputs and then the hidden layers."""
    available = [sum(widths) for _ in widths] if wiring == "random" else widths
    return list(map(min, per_layer(fan_in, available), available))


def _lanes_for(weights: int, is_strong: bool) -> int:
    """Count the lanes that allow an average weight of a quarter. A strong neuron can bend sharply with few weights."""
    return min(limits.LANES, max(2, ceil(weights / 4) + 1, min(7, weights + 4) if is_strong else 0))


def sizes(design: Design, schema: Schema, rows: int) -> Iterator[dict[str, Any]]:
    """Yield every setting that lane neurons need: first with the usual width, and then with ever narrower ones."""
    network, usual, inputs = design.network, USUAL[schema.task], len(schema.inputs)
    for hidden in _widths(design, schema):
        fan_in = network.fan_in or _usual_fan_in(design, schema, len(hidden))
        kept = _kept_weights(fan_in, network.wiring, [inputs, *hidden])
        is_strong = schema.task == "regress" or not network.fan_in
        lanes = per_layer(network.lanes or tuple(_lanes_for(each, is_strong) for each in kept), kept)
        widest = max(lanes[:-1], default=1)
        steps = max(200, min(usual.most_steps, usual.steps_per_row * rows), min(21_000, 3 * rows))
        chosen = {
            "network.phases": usual.phases,
            # The state must hold the count's swing from tick to tick, which grows with the lanes.
            "network.state_bits": usual.state_bits + (0 if widest <= 3 else 1 if widest <= 10 else 2),
            "stream.length": usual.length,
            "stream.source": "lfsr",
            # Targets that share the neurons take longer to settle.
            "train.steps": steps * min(3, len(schema.targets)),
            # Few rows with many inputs need the most smoothing, and have the redundancy to bear it.
            "train.input_noise": round(min(0.6, 0.42 * inputs / sqrt(rows)) * usual.input_noise, 2),
        }
        shape = {"network.hidden": hidden, "network.fan_in": fan_in, "network.lanes": lanes}
        yield chosen | design_file.given(design) | shape


def _full_neuron(streams: list[int], lanes: int, phases: int) -> Neuron:
    """Deal one tap for each stream out to the lanes."""
    return Neuron(lanes=[Lane(taps=[Tap(stream, 1) for stream in streams[k::lanes][:phases]]) for k in range(lanes)])


def sketch(design: ResolvedDesign, schema: Schema) -> LaneMember:
    """Return a member in which every neuron keeps all the weights that it may, and every stream has a reader."""
    network, outputs = LaneNetwork.of(design.network), schema.outputs
    widths = [len(schema.inputs), *network.hidden]
    bits = [schema.bits, *(network.phase_bits for _ in widths)]
    rng = np.random.default_rng(0)
    source, *phase_sources = draw_sources(design.stream.source, bits, design.stream.length, design.ensemble.passes, rng)
    layers = []
    for k, weights in enumerate(_kept_weights(network.fan_in, network.wiring, widths)):
        is_last = k == len(network.hidden)
        count = outputs if is_last else network.hidden[k]
        # A few different neurons read the whole of the layer before between them, and the others repeat those.
        streams = cycle(range(sum(widths[:k]), sum(widths[: k + 1])))
        different = [
            _full_neuron(list(islice(streams, weights)), network.lanes[k], network.phases)
            for _ in range(min(count, ceil(widths[k] / weights)))
        ]
        neurons = list(islice(cycle(different), count))
        layers.append(Layer(source=phase_sources[k], neurons=neurons, state_bits=0 if is_last else network.state_bits))
    return LaneMember(inputs=widths[0], source=source, layers=layers)


def _for_several(targets: int) -> Changes:
    """Return a wide layer of small neurons. Each target reads only some of them, so the targets compete less."""
    return {"network.hidden": (min(96, 32 * targets),), "network.fan_in": (3, 20), "network.lanes": (4, 7)}


def candidates(design: Design, schema: Schema) -> Candidates:
    """Return input noises from the least up, and networks from the smallest up."""
    network, task, shapes = design.network, schema.task, _SHAPES
    if network.hidden is not None or network.wiring == "random":
        shapes = [{}]
    elif network.fan_in or network.lanes:  # The two go together, so one that is given decides the other.
        shapes = [{"network.hidden": shape["network.hidden"]} for shape in (_SHAPES[1], _SHAPES[0], *_SHAPES[2:])]
    elif len(schema.targets) > 1:
        shapes = [_for_several(len(schema.targets)), *_SHAPES]
    return Candidates(
        noises=[{"train.input_noise": noise} for noise in _NOISES[task]],
        shapes=shapes,
    )
