"""A board's top level: pins, the PLL and the link."""

from typing import Any

from amaranth import Elaboratable, Module, Signal, Value
from amaranth.lib import io
from amaranth_boards.ulx3s import ULX3S_85F_Platform

from bitquorum.boards.link import Link
from bitquorum.fpga.family import Pll


class Top(Elaboratable):
    """Needs a platform with a default clock and a `uart`. Its LEDs and reset button are used if it has them."""

    def __init__(self, link: Link, pll: Pll) -> None:
        self._link, self._pll = link, pll

    def elaborate(self, platform: Any) -> Module:
        m, locked = Module(), Signal()
        m.submodules.link = link = self._link

        def buffer(direction: str, port: io.PortLike) -> Value:
            m.submodules += (pin := io.Buffer(direction, port))
            return pin.i if direction == "i" else pin.o

        m.submodules.pll = self._pll.circuit(platform, link.clock, locked)
        pressed = buffer("i", platform.request(platform.default_rst, dir="-")) if platform.default_rst else 0
        uart = platform.request("uart", 0, dir="-")
        m.d.comb += [
            link.locked.eq(locked & ~pressed),
            link.rx.eq(buffer("i", uart.rx)),
            buffer("o", uart.tx).eq(link.tx),
        ]
        if platform.resources.get(("esp32", 0)) in ULX3S_85F_Platform.resources:
            # Left low, this pin lets the ESP32's stock firmware replace the bitstream after a few seconds.
            m.d.comb += buffer("o", platform.request("esp32", 0, dir="-").gpio0).eq(1)
        for number, lit in enumerate(link.leds):
            if ("led", number) in platform.resources:
                m.d.comb += buffer("o", platform.request("led", number, dir="-")).eq(lit)
            elif ("rgb_led", number) in platform.resources:
                m.d.comb += buffer("o", platform.request("rgb_led", number, dir="-").g).eq(lit)
        return m
