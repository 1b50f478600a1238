"""Slants, which are sums of a few inputs."""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Module, Signal, Value

from bitquorum.circuit.pace import Pace
from bitquorum.circuit.pipeline import tree_clocks
from bitquorum.circuit.stages.slants import Slant, SlantBank
from bitquorum.hdl.logic.pipeline import Delayed, register, tree


class _Part(NamedTuple):
    """The sum of some terms, modulo the range of the slant."""

    value: Value
    is_subtracted: bool


def _slant(m: Module, bank: SlantBank, slant: Slant, codes: Sequence[Value], pace: Pace) -> Value:
    bits = bank.bits(slant)

    def merge(a: _Part, b: _Part) -> _Part:
        if a.is_subtracted == b.is_subtracted:
            return _Part((a.value + b.value)[:bits], a.is_subtracted)
        difference = Signal(bits, name="difference")
        m.d.comb += difference.eq(b.value - a.value if a.is_subtracted else a.value - b.value)
        return _Part(difference, False)

    def keep(part: _Part, level: int) -> _Part:
        return _Part(register(m, part.value, "slant", pace=pace.after(level)), part.is_subtracted)

    parts = [_Part(codes[term.input].shift_right(term.shift), term.is_subtracted) for term in slant]
    # Adding half of the range flips the top bit.
    total, added = tree(parts, merge, keep).value ^ bank.offset(slant), tree_clocks(len(slant))
    return Delayed(m, total, "slant", pace=pace.after(added))[bank.latency - added]


def with_slants(m: Module, bank: SlantBank, codes: Sequence[Value], pace: Pace) -> list[Value]:
    """Return the codes and then the slants, `bank.latency` steps after the codes."""
    codes = [code[:width] for code, width in zip(codes, bank.widths, strict=True)]
    passed_on = [Delayed(m, code, "code", pace=pace)[bank.latency] for code in codes]
    return passed_on + [_slant(m, bank, slant, codes, pace) for slant in bank.slants]
