"""A bank of comparators."""

from collections.abc import Sequence
from functools import cache

from amaranth import Cat, Module, Value

from bitquorum.circuit.pace import FULL, Pace
from bitquorum.circuit.stages.comparators import ComparatorBank
from bitquorum.hdl.logic.pipeline import at_least, exceeds, register


def comparator_bank(
    m: Module, bank: ComparatorBank, codes: Sequence[Value], draws: Sequence[Value], pace: Pace = FULL
) -> list[Value]:
    """Return each comparator's stream, `bank.latency` steps after the codes. The inputs take the draws in turn."""

    @cache
    def beats_draw(number: int) -> Value:
        return register(m, exceeds(codes[number][: bank.draw_bits], draws[number % len(draws)]), "beats", pace=pace)

    @cache
    def level_of(number: int) -> Value:
        return register(m, codes[number][bank.draw_bits :], "level", pace=pace)

    if not bank.draw_bits:
        return [
            register(m, at_least(codes[number], level + 1), "above", pace=pace) for number, level in bank.comparators
        ]
    if not bank.level_bits:
        return [beats_draw(number) for number, _ in bank.comparators]
    # A code is above its comparator's if its level is higher, or is the same and its low bits beat the draw.
    return [
        register(m, at_least(Cat(beats_draw(number), level_of(number)), 2 * level + 1), "above", pace=pace.after(1))
        for number, level in bank.comparators
    ]
