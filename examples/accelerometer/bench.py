"""A cocotb test that plays a recording through a model of the ADXL362, and notes the LEDs after each sample.

The model keeps to the sensor's datasheet in its commands, registers and delays, and fails on a breach of SPI's timing.
Only the time between samples is shorter than the real 10 ms, and the FIFO and the motion detectors are left out.
"""

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import FallingEdge, RisingEdge, Timer

CLOCK_HZ = 4e6
_SAMPLE_US, _POWER_UP_US, _RESET_US, _CLEARING_US = 300, 5000, 500, 80
_WRITE, _READ = 0x0A, 0x0B
_STATUS, _DATA, _SOFT_RESET, _FILTER_CTL, _POWER_CTL = 0x0B, range(0x0E, 0x14), 0x1F, 0x2C, 0x2D
_AFTER_RESET = {0x00: 0xAD, 0x01: 0x1D, 0x02: 0xF2, _STATUS: 0x40, _FILTER_CTL: 0x13}


class Sensor:
    """The sensor's registers, and its side of the bus."""

    def __init__(self, dut) -> None:
        self._dut, self._deaf_until = dut, _POWER_UP_US
        self.registers = dict.fromkeys(range(64), 0) | _AFTER_RESET

    @property
    def is_measuring(self) -> bool:
        return self.registers[_POWER_CTL] & 0b11 == 0b10

    def measure(self, sample: np.ndarray) -> None:
        """Show a new sample. Each axis has 12 bits, with the sign extended to 16, and its low byte first."""
        self.registers |= zip(_DATA, sample.astype("<i2").tobytes(), strict=True)
        self.registers[_STATUS] |= 1

    async def _clear_flag(self) -> None:
        await Timer(_CLEARING_US, "us")
        self.registers[_STATUS] &= ~1

    def _write(self, address: int, value: int) -> None:
        if (address, value) == (_SOFT_RESET, 0x52):
            self.registers = dict.fromkeys(range(64), 0) | _AFTER_RESET
            self._deaf_until = get_sim_time("us") + _RESET_US
        else:
            assert 0x20 <= address <= 0x2E, "this register cannot be written"
            assert address == _POWER_CTL or not self.is_measuring, "settings may change only in standby"
            self.registers[address] = value

    async def _exchange(self, sent: int = 0) -> int:
        """Shift a byte each way in mode 0. The sensor reads on the rising edge, and writes after the falling one."""
        dut, received = self._dut, 0
        for bit in reversed(range(8)):
            dut.miso.value, fell = sent >> bit & 1, get_sim_time("ns")
            await RisingEdge(dut.sclk)
            received, rose = received << 1 | int(dut.mosi.value), get_sim_time("ns")
            await FallingEdge(dut.sclk)
            assert min(rose - fell, get_sim_time("ns") - rose) >= 100, "the clock is too fast"
        return received

    async def _transfer(self) -> None:
        command, first = await self._exchange(), await self._exchange()
        assert command in (_WRITE, _READ)
        shown = dict(self.registers)  # A burst gives the axes of one sample.
        for address in range(first, 64):
            value = await self._exchange(shown[address] if command == _READ else 0)
            if command == _WRITE:
                self._write(address, value)
            elif address == _DATA[-1]:  # The datasheet allows the flag to stay set for this long after any read.
                cocotb.start_soon(self._clear_flag())

    async def serve(self) -> None:
        while True:
            await FallingEdge(self._dut.cs_n)
            assert get_sim_time("us") >= self._deaf_until, "the sensor is not ready yet"
            transfer = cocotb.start_soon(self._transfer())
            await RisingEdge(self._dut.cs_n)
            transfer.cancel()


@cocotb.test(timeout_time=10, timeout_unit="sec")
async def play(dut) -> None:
    sensor, leds = Sensor(dut), []
    dut.rst.value = 0
    Clock(dut.clk, 1e9 / CLOCK_HZ, "ns", impl="gpi").start()
    cocotb.start_soon(sensor.serve())
    while not sensor.is_measuring:
        await Timer(_SAMPLE_US, "us")
    assert sensor.registers[_FILTER_CTL] & 0b11_000_111 == 0b01_000_011, "the recordings are of 4 g, at 100 Hz"
    for sample in np.load("recording.npy"):
        sensor.measure(sample)
        await Timer(_SAMPLE_US, "us")
        leds.append(int(dut.leds.value))
    np.save("leds.npy", leds)
