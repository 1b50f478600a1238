"""One member of table neurons, with its sources, comparators, tables and counts."""

import itertools
from collections.abc import Sequence
from functools import cache

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import memory

from bitquorum.circuit.table.member import LookupTable, TableMember
from bitquorum.hdl.logic.adder_tree import add_bits
from bitquorum.hdl.logic.pipeline import at_least, exceeds, register
from bitquorum.hdl.member import MemberCircuit
from bitquorum.hdl.source import Draws


def look_up(table: LookupTable, streams: Sequence[Value]) -> Value:
    """Return the table's entry for the bits on its pins."""
    entry = Cat(streams[pin] for pin in table.pins)
    return Const(table.bits, 1 << len(entry)).bit_select(entry, 1)


class TableMemberCircuit(MemberCircuit):
    """Every stage is one table and one flip-flop deep, and keeps nothing. It reads `codes` only in a tick."""

    def __init__(self, member: TableMember, passes: int, tick_bits: int) -> None:
        self._member = member
        super().__init__(member, passes, tick_bits)

    def _comparators(self, m: Module) -> list[Value]:
        member, draws = self._member, []
        for index, source in enumerate(member.sources):
            m.submodules[f"source{index}"] = drawn = Draws(source, self.passes, self.tick_bits)
            m.d.comb += drawn.control.eq(self.control)
            draws.append(drawn.draw)

        @cache
        def beats_draw(number: int) -> Value:
            return register(m, exceeds(self.codes[number][: member.draw_bits], draws[number % len(draws)]), "beats")

        @cache
        def level_of(number: int) -> Value:
            return register(m, self.codes[number][member.draw_bits :], "level")

        if not draws:
            return [register(m, at_least(self.codes[i], level + 1), "above") for i, level in member.comparators]
        if member.draw_bits == member.bits:
            return [beats_draw(number) for number, _ in member.comparators]
        # A code is above its comparator's if its level is higher, or is the same and its low bits beat the draw.
        return [
            register(m, at_least(Cat(beats_draw(number), level_of(number)), 2 * level + 1), "above")
            for number, level in member.comparators
        ]

    def _look_up_in_ram(self, m: Module, table: LookupTable, streams: Sequence[Value], number: int) -> Value:
        entries = [table.bits >> entry & 1 for entry in range(1 << len(table.pins))]
        m.submodules[f"ram{number}"] = ram = memory.Memory(shape=1, depth=len(entries), init=entries)
        writer, reader = ram.write_port(), ram.read_port(domain="comb")
        m.d.comb += [writer.en.eq(self.write.enable), writer.addr.eq(self.write.address)]
        m.d.comb += [writer.data.eq(self.write.bits[number]), reader.addr.eq(Cat(streams[pin] for pin in table.pins))]
        return reader.data

    def elaborate(self, platform: object) -> Module:
        m, member = Module(), self._member
        streams, rams = self._comparators(m), itertools.count()
        for depth, layer in enumerate(member.layers):
            outputs = [Signal(reset_less=True, name=f"table{depth}_{number}") for number in range(len(layer))]
            for output, table in zip(outputs, layer, strict=True):
                if depth < member.layers_in_ram:
                    m.d.sync += output.eq(self._look_up_in_ram(m, table, streams, next(rams)))
                else:
                    m.d.sync += output.eq(look_up(table, streams))
            streams = outputs
        for number, (count, addends) in enumerate(zip(self.counts, member.addends, strict=True)):
            m.d.comb += count.eq(add_bits(m, [streams[each.table] for each in addends], member.places, f"sum{number}"))
        return m
