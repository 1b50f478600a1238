"""The UART at a real board's divider, which the virtual board does not use."""

import numpy as np
import pytest

from bitquorum.boards.link import Receiver, Transmitter
from tests.hdl.blocks import simulate


def wire_bits(data):
    return [bit for byte in data for bit in (0, *(byte >> k & 1 for k in range(8)), 1)]


@pytest.mark.parametrize("speed", [0.97, 1.03])
def test_the_receiver_ignores_a_glitch_and_bears_a_wrong_rate(speed):
    bits = np.array([1, *wire_bits(b"\x55\x00\xff"), 1])
    line = bits[(np.arange(int(len(bits) * 217 / speed)) * speed / 217).astype(int)]
    line[20:25] = 0
    valid, data = simulate(Receiver(217), len(line), ["valid", "data"], line=line)
    assert bytes(byte for byte, is_valid in zip(data, valid, strict=True) if is_valid) == b"\x55\x00\xff"


def test_the_transmitter_holds_each_bit_for_exactly_its_period():
    (line,) = simulate(Transmitter(217), 2200, ["line"], data=[0xA6], send=[1])
    start = line.index(0)
    assert line[start : start + 2170] == np.repeat(wire_bits(b"\xa6"), 217).tolist()
