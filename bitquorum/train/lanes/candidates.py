"""What the search tries for lane neurons."""

from bitquorum.circuit.schema import Schema
from bitquorum.settings.data import Task
from bitquorum.settings.design import Design
from bitquorum.train.kind import Candidates, Changes

_SHAPES: list[Changes] = [
    # Neurons with few inputs are cheap, and suit tables whose columns each mean something alone.
    {"network.hidden": (40,), "network.fan_in": (4, 40), "network.lanes": (4, 7)},
    {"network.hidden": (24,)},
    {"network.hidden": (32, 16), "network.fan_in": (4, 12, 24), "network.lanes": (4, 7, 7)},
    {"network.hidden": (48, 24)},
    {"network.hidden": (96, 48)},
]
_NOISES: dict[Task, list[float]] = {"classify": [0.03, 0.12, 0.3, 0.55], "regress": [0.0, 0.05, 0.15, 0.3]}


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
