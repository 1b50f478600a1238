"""The whole product: an accelerometer, a core for signals and five LEDs, with no processor."""

from adxl362 import Adxl362
from amaranth import Cat, Elaboratable, Module
from amaranth.build import Attrs, Pins, Resource, Subsignal
from amaranth.lib import io, wiring
from amaranth.lib.wiring import In, Out

CLASSES = 4


class Product(wiring.Component):
    """Lights one of the first four LEDs for the last window's class, and the fifth if that answer needs review."""

    cs_n: Out(1)
    sclk: Out(1)
    mosi: Out(1)
    miso: In(1)
    leds: Out(CLASSES + 1)

    def __init__(self, core: wiring.Component, clock_hz: float) -> None:
        self._core, self._clock_hz = core, clock_hz
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.sensor = sensor = Adxl362(self._clock_hz)
        m.submodules.core = core = self._core
        m.d.comb += [self.cs_n.eq(~sensor.spi.select), self.sclk.eq(sensor.spi.clock), self.mosi.eq(sensor.spi.sent)]
        m.d.comb += sensor.spi.received.eq(self.miso)
        # The core takes a sample in any clock for as long as its answers are taken, so the sensor never has to wait.
        m.d.comb += [core.rows.payload[axis].eq(sensor.samples.payload[axis]) for axis in "xyz"]
        m.d.comb += [core.rows.valid.eq(sensor.samples.valid), core.answers.ready.eq(1)]
        with m.If(core.answers.valid):
            answer = core.answers.payload
            m.d.sync += self.leds.eq(Cat(*(answer["class"] == number for number in range(CLASSES)), answer.review))
        return m


def _sensor(pins: str, connector: tuple[str, int], attributes: Attrs) -> Resource:
    cs_n, mosi, miso, sclk = pins.split()
    ways = {"cs_n": (cs_n, "o"), "mosi": (mosi, "o"), "miso": (miso, "i"), "sclk": (sclk, "o")}
    wires = (Subsignal(name, Pins(pin, dir=way, conn=connector)) for name, (pin, way) in ways.items())
    return Resource("sensor", 0, *wires, attributes)


def wire_up(board: str, platform) -> range:
    """Tell a platform where the sensor is, and return the numbers of its five LEDs."""
    if board == "icebreaker":
        # The sensor is a Pmod ACL2 in PMOD 1A, and the LEDs are those of the part that snaps off.
        platform.add_resources(platform.break_off_pmod)
        platform.add_resources([_sensor("1 2 3 4", ("pmod", 0), Attrs(IO_STANDARD="SB_LVCMOS"))])
        return range(2, 7)
    platform.add_resources([_sensor("0+ 1+ 2+ 3+", ("gpio", 0), Attrs(IO_TYPE="LVCMOS33"))])
    return range(5)


class OnBoard(Elaboratable):
    """Joins the product to a board's pins. It runs straight from the board's own clock."""

    def __init__(self, core: wiring.Component, leds: range) -> None:
        self._core, self._leds = core, leds

    def elaborate(self, platform) -> Module:
        m = Module()
        m.submodules.product = product = Product(self._core, platform.default_clk_frequency)
        sensor = platform.request("sensor", dir="-")
        outputs = [(sensor.cs_n, product.cs_n), (sensor.sclk, product.sclk), (sensor.mosi, product.mosi)]
        outputs += [
            (platform.request("led", led, dir="-"), lit) for led, lit in zip(self._leds, product.leds, strict=True)
        ]
        if ("esp32", 0) in platform.resources:
            # Left low, this pin lets the ULX3S's ESP32 replace the bitstream after a few seconds.
            outputs.append((platform.request("esp32", dir="-").gpio0, 1))
        for port, value in outputs:
            m.submodules += (pin := io.Buffer("o", port))
            m.d.comb += pin.o.eq(value)
        m.submodules.miso = miso = io.Buffer("i", sensor.miso)
        m.d.comb += product.miso.eq(miso.i)
        return m
