import re
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from bitquorum.boards.adapters import FT231X, FT2232H, clocks_per_bit
from bitquorum.boards.platforms import adapters_of
from bitquorum.boards.port import find_port, serial_port
from bitquorum.errors import InputError, ToolError


def suggested(clock_mhz, baud, adapter):
    try:
        clocks_per_bit(clock_mhz, baud, adapter)
    except InputError as error:
        return int(re.search(r"fpga.baud=(\d+)$", str(error))[1])
    return baud


def test_a_rate_above_the_adapters_ceiling_is_refused_even_if_the_clock_makes_it():
    assert clocks_per_bit(100, 115_200, FT231X) == 868
    assert clocks_per_bit(100, 3_030_303, FT2232H) == 33
    with pytest.raises(InputError, match=r"above the 3000000 .*FT231X.*fpga.baud=2000000"):
        clocks_per_bit(100, 3_030_303, FT231X)


@pytest.mark.parametrize("clock_mhz", [10, 48, 100, 150, 250])
@pytest.mark.parametrize("baud", [777_777, 1_750_000, 2_500_000, 2_995_000, 7_000_000, 12_000_000])
def test_a_suggested_rate_is_one_that_both_ends_make(clock_mhz, baud):
    for adapter, highest in ((FT231X, 3e6), (FT2232H, 12e6)):
        rate = suggested(clock_mhz, baud, adapter)
        made = [highest, highest / 1.5, *(8 * highest / eighths for eighths in range(16, 1000))]
        on_board = 1e6 * clock_mhz / clocks_per_bit(clock_mhz, rate, adapter)
        assert rate <= highest
        assert min(abs(each / on_board - 1) for each in made) < 0.03
    assert suggested(100, 12_000_000, None) == 2_000_000


def plug(monkeypatch, *ports):
    listed = [SimpleNamespace(device=name, vid=0x403, pid=pid, location=place) for name, pid, place in ports]
    for module in ("adapters", "port"):
        monkeypatch.setattr(f"bitquorum.boards.{module}.comports", lambda: listed)


def test_the_uart_is_found_and_never_the_jtag_port_or_another_device(monkeypatch):
    ports = (
        ("jtag", 0x6010, "1-2:1.0"),
        ("uart", 0x6010, "1-2:1.1"),
        ("printer", 0x6001, "1-3"),
        ("ulx", 0x6015, "1-4.1"),
    )
    plug(monkeypatch, *ports)
    assert find_port(adapters_of(["ecpix5-85"])) == "uart"
    assert find_port(adapters_of(["ulx3s-85f"])) == "ulx"
    with pytest.raises(ToolError, match=r"any of uart, ulx\. Name one with --port"):
        find_port(adapters_of([]))
    with pytest.raises(ToolError, match=r"no board was found.*jtag, uart, printer, ulx"):
        find_port(adapters_of(["ecpix5-85-r03"]))


def test_a_port_is_asked_for_low_latency(monkeypatch):
    monkeypatch.setattr("serial.Serial", opened := MagicMock())
    with serial_port("uart", 115_200, 1e8):
        opened.return_value.__enter__.return_value.set_low_latency_mode.assert_called_once_with(True)
