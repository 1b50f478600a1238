"""The slave for AXI4-Lite."""

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.buses import WORD_BITS, WORD_BYTES
from bitquorum.circuit.trained import Trained
from bitquorum.hdl.buses.registers import Registers
from bitquorum.hdl.buses.slave import Slave
from bitquorum.hdl.logic.pipeline import Delayed

_BYTE_BITS = 2
"""The lowest bits of an address pick a byte within its word."""


class AxiLiteSlave(Slave):
    """An AXI4-Lite slave of 32 bits, whose addresses count bytes.

    It makes one access at a time, and every response is OKAY. If reads and writes both wait, they take turns.
    """

    def __init__(self, trained: Trained) -> None:
        self._registers = Registers(trained)
        address = self._registers.map.address_bits + _BYTE_BITS
        inputs = {"awaddr": address, "awprot": 3, "awvalid": 1, "wdata": WORD_BITS, "wstrb": WORD_BYTES, "wvalid": 1}
        inputs |= {"bready": 1, "araddr": address, "arprot": 3, "arvalid": 1, "rready": 1}
        outputs = {"awready": 1, "wready": 1, "bresp": 2, "bvalid": 1}
        outputs |= {"arready": 1, "rdata": WORD_BITS, "rresp": 2, "rvalid": 1}
        ports = {f"s_axil_{name}": In(width) for name, width in inputs.items()}
        ports |= {f"s_axil_{name}": Out(width) for name, width in outputs.items()}
        super().__init__(trained.ensemble, ports | {"irq": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, registers = Module(), self._registers
        registers.attach(m, self)
        is_busy, is_writing = Signal(), Signal()
        wants_write, wants_read = self.s_axil_awvalid & self.s_axil_wvalid, self.s_axil_arvalid
        write_goes = wants_write & (~wants_read | ~is_writing)
        m.d.sync += [self.s_axil_awready.eq(0), self.s_axil_arready.eq(0)]
        with m.If(~is_busy & (wants_write | wants_read)):
            m.d.sync += [is_busy.eq(1), is_writing.eq(write_goes)]
            m.d.sync += [self.s_axil_awready.eq(write_goes), self.s_axil_arready.eq(~write_goes)]
        m.d.comb += [
            self.s_axil_wready.eq(self.s_axil_awready),
            registers.start.eq(self.s_axil_awready | self.s_axil_arready),
            registers.access.write.eq(is_writing),
            registers.access.address.eq(Mux(is_writing, self.s_axil_awaddr, self.s_axil_araddr)[_BYTE_BITS:]),
            registers.access.bytes.eq(self.s_axil_wstrb),
            registers.access.word.eq(self.s_axil_wdata),
        ]

        with m.If(Delayed(m, registers.start, "started", reset=True)[registers.latency]):
            m.d.sync += [self.s_axil_bvalid.eq(is_writing), self.s_axil_rvalid.eq(~is_writing)]
            m.d.sync += self.s_axil_rdata.eq(registers.result)
        with m.If(self.s_axil_bvalid & self.s_axil_bready | self.s_axil_rvalid & self.s_axil_rready):
            m.d.sync += [self.s_axil_bvalid.eq(0), self.s_axil_rvalid.eq(0), is_busy.eq(0)]
        return m
