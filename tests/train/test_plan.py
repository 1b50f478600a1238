import tracemalloc

import pytest

from bitquorum.circuit.schema import Input, Schema
from bitquorum.errors import InputError
from bitquorum.settings import design_file
from bitquorum.train import plan, shapes
from bitquorum.train.fit import learning_key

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


@pytest.mark.parametrize(("part", "most"), [("45k", 26_308), ("25k", 14_572), ("12k", 7286)])
def test_an_open_width_and_the_search_keep_to_the_designs_own_part(part, most):
    usual = design_file.from_values({"ensemble.members": 12})
    small = design_file.changed(usual, {"fpga.part": part})
    assert plan.usual_luts(small, SCHEMA, 1000) <= most < plan.usual_luts(usual, SCHEMA, 1000)
    assert (shapes.most_luts(small), shapes.most_luts(usual)) == (most, 30_000)


def test_a_design_that_is_too_large_for_its_own_part_is_refused_with_that_parts_name():
    settings = {"network.neuron": "spiking", "ensemble.members": 2}
    plan.resolve(design_file.from_values(settings), SCHEMA, 1000)
    with pytest.raises(InputError, match=r"the LFE5U-12F has [\d,]+\. Lower .*, or raise fpga\.part"):
        plan.resolve(design_file.from_values(settings | {"fpga.part": "12k"}), SCHEMA, 1000)


def test_designs_share_their_weights_across_clocks_but_not_across_parts():
    usual, faster, smaller = (
        learning_key(design_file.from_values({"network.hidden": [4]} | changes), SCHEMA, 1000)
        for changes in ({}, {"fpga.clock_mhz": 150}, {"fpga.part": "45k"})
    )
    assert usual == faster != smaller
