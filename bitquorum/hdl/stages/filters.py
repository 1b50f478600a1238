"""Filters made of shifts and adds. They all move on in the clocks in which `step` is set."""

from amaranth import Module, Signal, Value, signed

from bitquorum.circuit.stages.filters import Comb, Filter, FrameSum, Resonator, Smoother
from bitquorum.hdl.logic.pipeline import wire
from bitquorum.hdl.stages.delays import DelayLines, stepped


class Filters:
    """Adds filters to `m`. `frame_ends` is set with `step` for the last sample of each frame."""

    def __init__(self, m: Module, step: Value, frame_ends: Value, frame: int, ram_from: int | None) -> None:
        self._m, self._step, self._frame_ends, self._frame = m, step, frame_ends, frame
        self._lines, self._delayed = DelayLines(m, step, ram_from), dict[tuple[int, int], Value]()

    def _comb(self, comb: Comb, source: Value, name: str) -> list[Value]:
        key = comb.source, comb.delay
        if key not in self._delayed:
            self._delayed[key] = self._lines.delayed(source, comb.delay, f"{name}_line")
        result = source - self._delayed[key] if comb.subtracts else source + self._delayed[key]
        return [stepped(self._m, result.shift_right(int(comb.halves)), self._step, name)]

    def _smoother(self, smoother: Smoother, source: Value, name: str) -> list[Value]:
        total = Signal(signed(len(source) + smoother.shift), name=f"{name}_total")
        average = total.shift_right(smoother.shift)
        rest = wire(self._m, source - average, f"{name}_rest")
        with self._m.If(self._step):
            self._m.d.sync += total.eq(total + rest)
        return [average, stepped(self._m, rest, self._step, name)]

    def _resonator(self, resonator: Resonator, source: Value, name: str) -> list[Value]:
        shape = signed(*resonator.widths(len(source), self._frame))
        # What is carried to the next step may wrap around, since the value that it goes into cannot.
        value, carried = Signal(shape, name=name), Signal(shape, name=f"{name}_carried")
        following: Value = carried
        for exponent, is_negative in resonator.powers:
            following = (
                following - value.shift_left(exponent) if is_negative else following + value.shift_left(exponent)
            )
        with self._m.If(self._step):
            self._m.d.sync += [value.eq(following), carried.eq(source - value + value.shift_right(resonator.damping))]
        return [value]

    def _frame_sum(self, stage: FrameSum, source: Value, name: str) -> list[Value]:
        (bits,), added = stage.widths(len(source), self._frame), source.shift_right(stage.dropped)
        total, band = Signal(bits - 1 if stage.of_magnitudes else signed(bits), name=name), Signal(signed(bits))
        if stage.of_magnitudes:
            added = added[:-1] ^ added[-1].replicate(len(added) - 1)
        with self._m.If(self._frame_ends):
            self._m.d.sync += total.eq(0)
        with self._m.Elif(self._step):
            self._m.d.sync += total.eq(total + added)
        self._m.d.comb += band.eq(total)
        return [band]

    def add(self, stage: Filter, source: Value, name: str) -> list[Value]:
        """Return the bands that a filter makes of its source."""
        if isinstance(stage, Comb):
            return self._comb(stage, source, name)
        if isinstance(stage, Smoother):
            return self._smoother(stage, source, name)
        if isinstance(stage, Resonator):
            return self._resonator(stage, source, name)
        return self._frame_sum(stage, source, name)
