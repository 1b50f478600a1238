"""The lead that lets a pass stop early."""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Const, Module, Mux, Value

from bitquorum.hdl.pipeline import register, tree


class _Group(NamedTuple):
    best: Value
    clear: Value
    """Whether `best` leads the rest of its group by enough. It runs one clock behind `best`."""


def _at_least(value: Value, bound: int) -> Value:
    """`value >= bound` as plain logic, which is smaller than a carry chain when one side is a constant."""
    if bound >> len(value):
        return Const(0, 1)
    result = Const(1, 1)
    for place, bit in enumerate(value):
        result = bit & result if bound >> place & 1 else bit | result
    return result


def decisive(m: Module, totals: Sequence[Value], lead: int) -> Value:
    """Whether one total is ahead of every other by `lead`, `clocks.tree(len(totals)) + 1` clocks later.

    The runner-up is never needed. The winner of two groups is clear if it was clear in its own and beats the other's.
    """

    def merge(a: _Group, b: _Group) -> _Group:
        difference = a.best - b.best
        seen = register(m, difference, "difference")
        # For a negative difference, the inverted bits are its size less one.
        clear = Mux(seen[-1], b.clear & _at_least(~seen[:-1], lead - 1), a.clear & _at_least(seen[:-1], lead))
        return _Group(register(m, Mux(difference[-1], b.best, a.best), "best"), register(m, clear, "clear"))

    def carry(group: _Group) -> _Group:
        return _Group(register(m, group.best, "best"), register(m, group.clear, "clear"))

    return tree([_Group(total, Const(1, 1)) for total in totals], merge, carry).clear
