"""Sets up an ADXL362 accelerometer over SPI, and streams its samples."""

from math import ceil

from amaranth import Cat, Module, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

RATE_HZ, CODES_PER_G = 100, 500
Sample = data.StructLayout({axis: signed(12) for axis in "xyz"})
Spi = wiring.Signature({"select": Out(1), "clock": Out(1), "sent": Out(1), "received": In(1)})

_WRITE, _READ = 0x0A, 0x0B
_STATUS, _XDATA_L, _SOFT_RESET, _FILTER_CTL, _POWER_CTL = 0x0B, 0x0E, 0x1F, 0x2C, 0x2D
_SETUP = (
    (_SOFT_RESET, 0x52),
    (_FILTER_CTL, 0b01_0_1_0_011),  # A range of 4 g, a bandwidth of a quarter of the rate, and 100 samples a second.
    (_POWER_CTL, 0b10),  # Measure.
)
_SPI_HZ = 1e6
_SETUP_PAUSE_S = 6e-3
"""The sensor needs 5 ms after it gets power, and half a millisecond after a reset."""
_POLL_PAUSE_S = 100e-6
"""Its flag for new data may stay set for 80 microseconds after the data are read."""


class Adxl362(wiring.Component):
    """Asks the sensor for its status until it has a new sample, and then reads all three axes in one burst.

    `samples` is valid for one clock for each sample. SPI is in mode 0, and `spi.select` is active high.
    """

    spi: Out(Spi)
    samples: Out(stream.Signature(Sample, always_ready=True))

    def __init__(self, clock_hz: float) -> None:
        self._clock_hz = clock_hz
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m, spi = Module(), self.spi
        half_bit, setup_pause, poll_pause = (
            ceil(seconds * self._clock_hz) for seconds in (0.5 / _SPI_HZ, _SETUP_PAUSE_S, _POLL_PAUSE_S)
        )
        wait, bits_left = Signal(range(setup_pause + 1), init=setup_pause), Signal(range(65))
        sending, received = Signal(24), Signal(48)
        m.d.comb += spi.sent.eq(sending[-1])

        with m.If(wait != 0):
            m.d.sync += wait.eq(wait - 1)
        with m.Elif(spi.clock):
            m.d.sync += [spi.clock.eq(0), sending.eq(sending << 1), wait.eq(half_bit - 1)]
        with m.Elif(bits_left != 0):
            m.d.sync += [spi.clock.eq(1), bits_left.eq(bits_left - 1), wait.eq(half_bit - 1)]
            m.d.sync += received.eq(Cat(spi.received, received))
        is_idle = (wait == 0) & ~spi.clock & (bits_left == 0)

        def transfer(name: str, command: int, address: int, value: int, data_bytes: int, then: str) -> None:
            with m.State(name), m.If(is_idle):
                m.d.sync += [spi.select.eq(1), sending.eq(command << 16 | address << 8 | value)]
                m.d.sync += [bits_left.eq(16 + 8 * data_bytes), wait.eq(half_bit - 1)]
                m.next = then

        def end_transfer(pause: int) -> None:
            m.d.sync += [spi.select.eq(0), wait.eq(pause)]

        with m.FSM():
            for step, (address, value) in enumerate(_SETUP):
                transfer(f"write {step}", _WRITE, address, value, 1, then=f"written {step}")
                with m.State(f"written {step}"), m.If(is_idle):
                    is_last = step == len(_SETUP) - 1
                    end_transfer(poll_pause if is_last else setup_pause)
                    m.next = "poll" if is_last else f"write {step + 1}"
            transfer("poll", _READ, _STATUS, 0, 1, then="polled")
            with m.State("polled"), m.If(is_idle):
                end_transfer(half_bit)
                with m.If(received[0]):
                    m.next = "read"
                with m.Else():
                    m.next = "poll"
            transfer("read", _READ, _XDATA_L, 0, 6, then="has read")
            with m.State("has read"), m.If(is_idle):
                end_transfer(poll_pause)
                m.d.comb += self.samples.valid.eq(1)
                m.next = "poll"

        # Each axis comes low byte first, and x comes first of all.
        for number, axis in enumerate("zyx"):
            high, low = received.word_select(2 * number, 8), received.word_select(2 * number + 1, 8)
            m.d.comb += self.samples.payload[axis].eq(Cat(low, high))
        return m
