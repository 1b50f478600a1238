"""The registers behind either memory bus."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.buses import LOAD_LAST, WORD_BITS, WORD_BYTES, Control, RegisterMap
from bitquorum.circuit.trained import Trained
from bitquorum.hdl.buses.slave import Slave, pass_on
from bitquorum.hdl.cores.ensemble import load_ports
from bitquorum.hdl.logic.pipeline import any_of, register


def _words(first: int, value: Value) -> dict[int, Value]:
    """Cut a register into words, by their addresses."""
    return {first + k: value[start : start + WORD_BITS] for k, start in enumerate(range(0, len(value), WORD_BITS))}


class Registers(Slave):
    """The registers of `circuit.buses.RegisterMap`. Any other address reads as 0, and ignores writes.

    Ports
    -----
    start: A pulse starts an access. The next one may start `latency` clocks later.
    access: What to do. It is read in the clock of `start`.
    result: The word that was read, for one clock, `latency` clocks after `start`.
    irq: This is set while an answer waits.
    """

    latency = 3

    def __init__(self, trained: Trained) -> None:
        self._trained, self.map = trained, RegisterMap.of(trained.ensemble)
        access = data.StructLayout(
            {"write": 1, "address": self.map.address_bits, "bytes": WORD_BYTES, "word": WORD_BITS}
        )
        ports = {"start": In(1), "access": In(access), "result": Out(WORD_BITS), "irq": Out(1)}
        super().__init__(trained.ensemble, ports)

    def attach(self, m: Module, slave: Slave) -> None:
        """Become the registers of a slave, which is being elaborated into `m`."""
        m.submodules.registers = self
        wiring.connect(m, self.rows, wiring.flipped(slave.rows))
        wiring.connect(m, wiring.flipped(slave.answers), self.answers)
        pass_on(m, load_ports(self.ensemble), self.loading, slave.loading)
        m.d.comb += [slave.irq.eq(self.irq), slave.flush.eq(self.flush)]

    def _load(self, m: Module, is_asked: Value, word: Value, is_last: Value, is_busy: Signal) -> None:
        """Offer a byte of weights to the core. It is dealt with once the core is ready for another."""
        port = self.loading
        with m.If(is_asked & ~is_busy):
            m.d.sync += [port.s_load_tdata.eq(word), port.s_load_tlast.eq(is_last)]
            m.d.sync += [port.s_load_tvalid.eq(1), is_busy.eq(1)]
        with m.Elif(port.s_load_tready):
            m.d.sync += [port.s_load_tvalid.eq(0), is_busy.eq(port.s_load_tvalid)]

    def elaborate(self, platform: object) -> Module:
        m, places, waiting = Module(), self.map, self.rows.valid
        row, overrun = Signal(len(self.rows.payload), reset_less=True), Signal()
        m.d.comb += [self.rows.payload.eq(row), self.irq.eq(self.answers.valid)]

        weights, load_status, is_loading = Const(int(self._trained.fingerprint, 16), 2 * WORD_BITS), Cat(), Signal()
        if places.is_reloadable:
            weights, load_status = self.loading.weights, Cat(is_loading, ~self.loading.loaded)
        readable = {
            **_words(places.id, Const(int(self._trained.interface, 16), 2 * WORD_BITS)),
            **_words(places.weights, weights),
            places.status: Cat(~waiting, self.answers.valid, overrun, load_status),
            **_words(places.row, row),
            **_words(places.answer, self.answers.payload),
        }
        picked = {at: register(m, self.access.address == at, f"picked{at}") for at in (*readable, places.control)}
        # A flip-flop's own clear does the selecting, which leaves only an OR for the LUTs.
        gated = [register(m, Mux(picked[at], word, 0), f"gated{at}") for at, word in readable.items()]
        m.d.comb += self.result.eq(register(m, any_of(gated), "read"))

        written, word = Signal(WORD_BYTES), register(m, self.access.word, "word")
        m.d.sync += written.eq(Mux(self.start & self.access.write, self.access.bytes, 0))
        for number, start in enumerate(range(0, len(row), 8)):
            at, byte = divmod(number, WORD_BYTES)
            with m.If(picked[places.row + at] & written[byte] & ~waiting):
                m.d.sync += row[start : start + 8].eq(word.word_select(byte, 8))

        def is_asked(bit: Control) -> Value:
            return picked[places.control] & written[0] & word[bit.bit_length() - 1]

        m.d.sync += self.flush.eq(is_asked(Control.FLUSH))
        m.d.sync += waiting.eq(~self.flush & Mux(waiting, ~self.rows.ready, is_asked(Control.SEND)))
        # Only an answer that already waits is dropped, and never one that is just arriving.
        m.d.sync += self.answers.ready.eq(is_asked(Control.DROP) & self.answers.valid)
        is_in_row = register(m, (self.access.address >= places.row) & (self.access.address < places.answer), "in_row")
        is_ignored = waiting & (is_asked(Control.SEND) | is_in_row & written.any())
        if places.is_reloadable:
            has_byte = register(m, self.access.address == places.load, "for_load") & written[0]
            self._load(m, has_byte, word, written[1] & word[LOAD_LAST.bit_length() - 1], is_loading)
            is_ignored |= has_byte & is_loading
        with m.If(is_ignored):
            m.d.sync += overrun.eq(1)
        with m.Elif(is_asked(Control.CLEAR_OVERRUN)):
            m.d.sync += overrun.eq(0)
        return m
