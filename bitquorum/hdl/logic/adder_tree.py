"""A pipelined sum of many weighted bits, one LUT deep in each stage."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Value

from bitquorum.circuit.adder_tree import adder_tree
from bitquorum.hdl.logic.pipeline import register, table


def add_bits(m: Module, bits: Sequence[Value], places: Sequence[int], name: str) -> Value:
    """Return the sum of each bit times `2**place`, `adder_tree(places).latency` clocks later."""
    plan = adder_tree(places)
    columns = [[bit for bit, at in zip(bits, places, strict=True) if at == place] for place in range(plan.width)]
    for stage in plan.stages:
        following: list[list[Value]] = [[] for _ in range(plan.width + 1)]
        for place, (column, adders) in enumerate(zip(columns, stage, strict=True)):
            start = 0
            for size in adders:
                taken, start = Cat(column[start : start + size]), start + size
                digits = register(m, taken if size == 1 else table(taken, 2, int.bit_count), name)
                for offset, digit in enumerate(digits):
                    following[place + offset].append(digit)
        # The sum fits its width, so the top column's carries are always 0.
        columns = following[:-1]
    return Cat(column[0] if column else Const(0, 1) for column in columns)
