"""A bank of comparators."""

from collections.abc import Sequence

from amaranth import Cat, Module, Value

from bitquorum.circuit.pace import FULL, Pace
from bitquorum.circuit.stages.comparators import ComparatorBank, Shifted
from bitquorum.hdl.logic.pipeline import exceeds, register
from bitquorum.hdl.stages.thresholds import comparisons


def comparator_bank(
    m: Module, bank: ComparatorBank, codes: Sequence[Value], draws: Sequence[Value], pace: Pace = FULL
) -> list[Value]:
    """Return each comparator's stream, `bank.latency` steps after the codes. The inputs take the draws in turn."""

    def compared(code: Shifted) -> Value:
        """Return the number that `ComparatorBank.bound` speaks of."""
        bits = codes[code.input][: bank.widths[code.input]].shift_right(code.shift)
        if not bank.draw_bits:
            return bits
        # A code is above its comparator's if its level is higher, or is the same and its low bits beat the draw.
        beats = exceeds(bits[: bank.draw_bits], draws[code.input % len(draws)])
        return register(m, Cat(beats, bits[bank.draw_bits :]), "drawn", pace=pace)

    numbers = range(len(bank.comparators))
    reaches = {code: comparisons(m, each, compared(code)) for code, each in bank.thresholds(numbers).items()}
    streams = [reaches[bank.shifted(number)](bank.bound(number)) for number in numbers]
    if bank.draw_bits and bank.latency == 1:
        return streams
    return [register(m, stream, "above", pace=pace.after(bank.latency - 1)) for stream in streams]
