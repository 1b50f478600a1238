"""A layer of lookup tables, in logic or in RAM."""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Cat, Const, Module, Value
from amaranth.lib import memory

from bitquorum.circuit.pace import FULL, Pace
from bitquorum.circuit.stages.tables import LookupTable
from bitquorum.hdl.logic.pipeline import register


def look_up(table: LookupTable, streams: Sequence[Value]) -> Value:
    """Return the table's entry for the bits on its pins."""
    entry = Cat(streams[pin] for pin in table.pins)
    return Const(table.bits, 1 << len(entry)).bit_select(entry, 1)


class RamWrite(NamedTuple):
    """What writes one entry of every table of a layer in RAM. `bits` has one for each table."""

    enable: Value
    address: Value
    bits: Value


def _look_up_in_ram(m: Module, table: LookupTable, streams: Sequence[Value], write: RamWrite, name: str) -> Value:
    entries = [table.bits >> entry & 1 for entry in range(1 << len(table.pins))]
    m.submodules[name] = ram = memory.Memory(shape=1, depth=len(entries), init=entries)
    writer, reader = ram.write_port(), ram.read_port(domain="comb")
    m.d.comb += [writer.en.eq(write.enable), writer.addr.eq(write.address), writer.data.eq(write.bits)]
    m.d.comb += reader.addr.eq(Cat(streams[pin] for pin in table.pins))
    return reader.data


def table_layer(
    m: Module,
    tables: Sequence[LookupTable],
    streams: Sequence[Value],
    depth: int,
    write: RamWrite | None = None,
    pace: Pace = FULL,
) -> list[Value]:
    """Return each table's stream, one step after the streams that it reads. With `write`, the tables are in RAM."""
    outputs: list[Value] = []
    for number, table in enumerate(tables):
        if write is None:
            entry = look_up(table, streams)
        else:
            own = write._replace(bits=write.bits[number])
            entry = _look_up_in_ram(m, table, streams, own, f"ram{depth}{number:04}")
        outputs.append(register(m, entry, f"table{depth}_{number}", pace=pace))
    return outputs
