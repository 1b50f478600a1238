"""The USB serial adapters on the known boards: their ports, and the baud rates that both they and the FPGA can make."""

from dataclasses import dataclass

from serial.tools.list_ports import comports

from bitquorum.errors import InputError

LEAST_CLOCKS_PER_BIT = 16
_ERROR = 0.01
"""The receiver bears about 4% in all. The FPGA may be this far from the rate, and the adapter twice as far."""
_USUAL = 300, 1200, 9600, 19_200, 38_400, 57_600, 115_200, 230_400, 460_800, 921_600, 10**6, 2 * 10**6, 3 * 10**6
_FTDI = 0x0403


@dataclass(frozen=True)
class Adapter:
    """One of FTDI's chips, or another that passes for one."""

    name: str
    product: int
    """Its USB product ID."""
    most_baud: int
    uarts: tuple[int, ...]
    """The USB interfaces that may be the board's UART. On a chip with several, interface 0 is JTAG."""

    def nearest_baud(self, baud: float) -> float:
        """Return the nearest rate that the chip makes. It divides its highest by 1, 1.5, or eighths from 2 up."""
        wanted = self.most_baud / baud
        return self.most_baud / min(1, 1.5, max(2, round(8 * wanted) / 8), key=lambda each: abs(each - wanted))


FT231X = Adapter("FT231X", 0x6015, 3_000_000, uarts=(0,))
FT2232H = Adapter("FT2232H", 0x6010, 12_000_000, uarts=(1,))
FT4232H = Adapter("FT4232H", 0x6011, 12_000_000, uarts=(1, 2, 3))
BL702 = Adapter("BL702", 0x6010, 3_000_000, uarts=(1,))


def board_ports(adapters: set[Adapter]) -> list[str]:
    """List this machine's serial ports that may be the UART of a board with one of these adapters."""
    found = []
    for port in comports():
        # Linux ends the location of a chip with several ports in the interface's number, as in 1-2:1.1.
        interface = (port.location or "").partition(":")[2].partition(".")[2] or "0"
        if any((port.vid, port.pid) == (_FTDI, each.product) and int(interface) in each.uarts for each in adapters):
            found.append(port.device)
    return sorted(found)


def _obstacle(clock_mhz: float, baud: int, adapter: Adapter | None) -> str | None:
    """Say why a rate cannot be used, or return None if it can."""
    if adapter and baud > adapter.most_baud:
        return f"is above the {adapter.most_baud} that this board's {adapter.name} reaches"
    exact = clock_mhz * 1e6 / baud
    if round(exact) < LEAST_CLOCKS_PER_BIT or abs(round(exact) / exact - 1) > _ERROR:
        return f"cannot be made from {clock_mhz:g} MHz to within {_ERROR:.0%}"
    if adapter and abs(adapter.nearest_baud(baud) / baud - 1) > 2 * _ERROR:
        return f"cannot be made by this board's {adapter.name}"
    return None


def clocks_per_bit(clock_mhz: float, baud: int, adapter: Adapter | None) -> int:
    """Return the UART's divider, or refuse the rate. Of an unknown adapter, only the usual rates are expected."""
    obstacle = _obstacle(clock_mhz, baud, adapter)
    if obstacle is None:
        return round(clock_mhz * 1e6 / baud)
    offered = list(_USUAL)
    if adapter:
        offered += [round(adapter.nearest_baud(8 * adapter.most_baud / eighths)) for eighths in range(8, 256)]
    working = [rate for rate in offered if _obstacle(clock_mhz, rate, adapter) is None]
    nearest = min(working, key=lambda rate: abs(rate - baud))
    raise InputError(f"{baud} baud {obstacle}. The nearest that works is --set fpga.baud={nearest}")
