"""The slave for Wishbone."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.buses import WORD_BITS, WORD_BYTES
from bitquorum.circuit.trained import Trained
from bitquorum.hdl.buses.registers import Registers
from bitquorum.hdl.buses.slave import Slave


class WishboneSlave(Slave):
    """A classic Wishbone B4 slave of 32 bits, whose addresses count words.

    Each request is acknowledged in its fourth clock. One that is given up before then is never acknowledged, though a
    write has still been made.
    """

    def __init__(self, trained: Trained) -> None:
        self._registers = Registers(trained)
        request = {"wb_cyc": 1, "wb_stb": 1, "wb_we": 1, "wb_adr": self._registers.map.address_bits}
        request |= {"wb_sel": WORD_BYTES, "wb_dat_w": WORD_BITS}
        replies = {"wb_dat_r": Out(WORD_BITS), "wb_ack": Out(1), "irq": Out(1)}
        super().__init__(trained.ensemble, {name: In(width) for name, width in request.items()} | replies)

    def elaborate(self, platform: object) -> Module:
        m, registers, is_requested = Module(), self._registers, self.wb_cyc & self.wb_stb
        registers.attach(m, self)
        # One set bit moves along with the request.
        stages = Signal(registers.latency)
        m.d.sync += stages.eq(Mux(is_requested, Cat(registers.start, stages), 0))
        m.d.comb += [
            registers.start.eq(is_requested & ~stages.any()),
            registers.access.write.eq(self.wb_we),
            registers.access.address.eq(self.wb_adr),
            registers.access.bytes.eq(self.wb_sel),
            registers.access.word.eq(self.wb_dat_w),
            self.wb_ack.eq(is_requested & stages[-1]),
            self.wb_dat_r.eq(registers.result),
        ]
        return m
