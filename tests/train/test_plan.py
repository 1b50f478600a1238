import tracemalloc

import pytest

from bitquorum.circuit.schema import Input, Schema
from bitquorum.errors import InputError
from bitquorum.settings import design_file
from bitquorum.train import plan

INPUTS = tuple(Input(column=f"x{k}", low=0, high=1, fill=0) for k in range(200))
SCHEMA = Schema(task="classify", bits=4, inputs=INPUTS, columns=(), target="y", labels=("a", "b"))
LONG = {"ensemble.passes": 256, "stream.length": 16_384, "ensemble.scores": False}


@pytest.mark.parametrize(
    ("neuron", "hidden", "members", "more", "lacking"),
    [
        ("table", [8192] * 8, 128, {}, "memory"),
        ("table", [8192] * 8, 1, {}, "memory"),
        ("table", [600], 128, {}, "LUTs"),
        ("table", [8], 128, LONG, "memory"),
        ("lanes", [512] * 8, 128, {"network.fan_in": 1}, "memory"),
        ("lanes", [200], 128, {}, "LUTs"),
        ("lanes", [2], 128, LONG, "memory"),
        ("spiking", [8], 12, {}, "block RAMs"),
        ("spiking", [512], 1, {"stream.length": 16_384}, "memory"),
    ],
    ids=str,
)
def test_a_design_that_is_too_large_is_refused_in_little_memory(neuron, hidden, members, more, lacking):
    settings = {"network.neuron": neuron, "network.hidden": hidden, "ensemble.members": members}
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=rf"{lacking}.*Lower ensemble\.members"):
            plan.resolve(design_file.from_values(settings | more), SCHEMA, 1000)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
