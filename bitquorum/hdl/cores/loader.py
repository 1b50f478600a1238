"""The block that writes `weights.bin` into a core, and the core whose weights it can replace while that runs."""

from collections.abc import Callable

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.crc.catalog import CRC32_ETHERNET
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.clocks import Clocks
from bitquorum.circuit.ensemble import FINGERPRINT_BYTES, Ensemble
from bitquorum.circuit.weights import CHECK_BYTES, CLOCKS_PER_BYTE, WeightsLayout, circuit_bytes, constant_bytes
from bitquorum.hdl.cores.core import Core
from bitquorum.hdl.logic.layouts import Loaded, word_layout, write_layout
from bitquorum.hdl.logic.pipeline import Delayed, at_least, register

LOAD_PORTS = {
    "load": In(stream.Signature(data.StructLayout({"byte": 8, "last": 1}))),
    "loaded": Out(1),
    "weights": Out(8 * FINGERPRINT_BYTES),
}
"""The ports that a reloadable core has besides the usual ones. `Loader` describes them."""


class Loader(wiring.Component):
    """Replaces a core's weights, so that no row is ever answered from a mix of old and new ones.

    A packet that does not start with the circuit's name changes nothing. After that name, `loaded` falls, and the
    rows that are in the core finish before the first bit is written. Only a packet of the right length and CRC sets
    `loaded` again. A reset ends a packet, but leaves the weights and `loaded` as they are.

    Ports
    -----
    load: The stream of bytes, in which `last` marks the end of a packet.
    loaded: The weights are whole. While this is clear, the core must take no row.
    weights: The fingerprint of the ensemble that is answering, or 0 while there is none.
    accepted: A pulse says that the core has taken a row.
    """

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble, self._layout = ensemble, WeightsLayout.of(ensemble)
        constants = constant_bytes(ensemble)
        self._held = Signal(8 * len(constants), init=int.from_bytes(constants, "little"), reset_less=True, name="held")
        layout = word_layout(self._layout.constants)
        view = layout(self._held[: layout.size])
        writes = [Signal(write_layout(member.rams), name="write") for member in ensemble.members]
        self.outputs = Loaded({name: view[name] for name, _ in layout}, writes)
        super().__init__(LOAD_PORTS | {"accepted": In(1)})

    def _is_draining(self, m: Module) -> Value:
        """Say whether a row may still be using the weights. None ever waits before its answer is complete."""
        longest = Clocks.of(self._ensemble).max_latency
        left, is_draining = Signal(range(longest + 1)), Signal()
        was_accepted = register(m, self.accepted, "was_accepted")
        with m.If(was_accepted):
            m.d.sync += [left.eq(longest), is_draining.eq(1)]
        with m.Elif(is_draining):
            m.d.sync += [left.eq(left - 1), is_draining.eq(left != 0)]
        return is_draining | was_accepted

    def _write_planes(self, m: Module, byte: Value, is_due: Value, ended: Value) -> None:
        """Gather a plane's bytes, and then write one bit to every RAM at once."""
        plane = Signal(8 * self._layout.plane_bytes, reset_less=True)
        column, address, enable = Signal(range(self._layout.plane_bytes)), Signal(range(self._layout.planes)), Signal()
        is_full = register(m, column == self._layout.plane_bytes - 1, "is_full")
        m.d.sync += enable.eq(is_due & is_full)
        with m.If(is_due):
            m.d.sync += [plane.eq(Cat(plane[8:], byte)), column.eq(Mux(is_full, 0, column + 1))]
        with m.If(enable):
            m.d.sync += address.eq(address + 1)
        with m.If(ended):
            m.d.sync += [column.eq(0), address.eq(0)]
        start = 0
        for write in self.outputs.writes:
            m.d.comb += [write.enable.eq(enable), write.address.eq(address), write.bits.eq(plane[start:])]
            start += len(write.bits)

    def elaborate(self, platform: object) -> Module:
        m, layout = Module(), self._layout
        # Each byte goes through these clocks before the next can come, so no path has to be quick.
        taken = Delayed(m, self.load.valid & self.load.ready, "taken", reset=True)
        arrived, stored, settled = taken[1], taken[2], taken[4]
        beat = Signal(self.load.payload.shape(), reset_less=True)
        with m.If(taken[0]):
            m.d.sync += beat.eq(self.load.payload)
        ended = settled & beat.last

        count, is_foreign = Signal(range(layout.size + 2)), Signal()
        past_name, past_planes, past_constants, past_end = (
            register(m, at_least(count, place), "past")
            for place in (FINGERPRINT_BYTES, layout.constants_start, layout.size - CHECK_BYTES, layout.size + 1)
        )
        name = Const(int.from_bytes(circuit_bytes(self._ensemble), "little"), 8 * FINGERPRINT_BYTES)
        expected = register(m, name.word_select(count[:3], 8), "expected")
        with m.If(arrived & ~past_end):
            m.d.sync += [count.eq(count + 1), is_foreign.eq(is_foreign | ~past_name & (beat.byte != expected))]
        with m.If(ended):
            m.d.sync += [count.eq(0), is_foreign.eq(0)]

        is_ours = past_name & ~is_foreign
        for_planes, for_constants = Signal(), Signal()
        m.d.sync += for_planes.eq(arrived & is_ours & ~past_planes)
        m.d.sync += for_constants.eq(arrived & is_ours & past_planes & ~past_constants)
        self._write_planes(m, beat.byte, for_planes, ended)
        with m.If(for_constants):
            m.d.sync += self._held.eq(Cat(self._held[8:], beat.byte))

        m.submodules.crc = crc = CRC32_ETHERNET(data_width=8).create()
        m.d.comb += [crc.data.eq(beat.byte), crc.valid.eq(stored), crc.start.eq(ended)]
        is_intact = register(m, crc.match_detected & (count == layout.size), "is_intact")
        is_whole = Signal(init=1, reset_less=True)
        with m.If(settled & is_ours):
            m.d.sync += is_whole.eq(beat.last & is_intact)
        fingerprint = self.outputs.registers["fingerprint"].as_value()
        m.d.comb += [self.loaded.eq(is_whole), self.weights.eq(Mux(is_whole, fingerprint, 0))]

        is_busy = Cat(taken[clocks] for clocks in range(CLOCKS_PER_BYTE - 1)).any()
        m.d.sync += self.load.ready.eq(~is_busy & (is_whole | ~self._is_draining(m)))
        return m


class ReloadableCore(Core):
    """An `inner` core beside its loader. It has the loader's ports too, and takes rows only while `loaded` is set."""

    def __init__(self, ensemble: Ensemble, inner: Callable[[Ensemble, Loaded], Core]) -> None:
        self._inner = inner
        super().__init__(ensemble, **LOAD_PORTS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.loader = loader = Loader(self._ensemble)
        m.submodules.inner = inner = self._inner(self._ensemble, loader.outputs)
        wiring.connect(m, wiring.flipped(self.load), loader.load)
        wiring.connect(m, inner.answers, wiring.flipped(self.answers))
        wiring.connect(m, inner.probe, wiring.flipped(self.probe))
        m.d.comb += [
            inner.rows.payload.eq(self.rows.payload),
            inner.rows.valid.eq(self.rows.valid & loader.loaded),
            self.rows.ready.eq(inner.rows.ready & loader.loaded),
            loader.accepted.eq(self.rows.valid & self.rows.ready),
            self.loaded.eq(loader.loaded),
            self.weights.eq(loader.weights),
        ]
        return m
