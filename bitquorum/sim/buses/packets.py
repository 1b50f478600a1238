"""Drives the narrow streams with the source and the sink of cocotbext-axi, among packets of wrong lengths."""

import random
from math import ceil
from typing import Any

import cocotb
from cocotb.triggers import FallingEdge, RisingEdge, Timer
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

from bitquorum.sim.buses.script import BusScript, pauses, require
from bitquorum.sim.script import PERIOD_NS


class Packets:
    """Sends the script's rows, and appends their answers to `answers`."""

    def __init__(self, dut: Any, script: BusScript, rng: random.Random, answers: list[bytes]) -> None:
        self._dut, self._script, self._rng, self._answers = dut, script, rng, answers
        self._source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk, dut.rst)
        self._sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst)
        self._beat_bytes, self._dropped = len(dut.s_axis_tdata) // 8, 0
        if script.weights:
            self._loads = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_load"), dut.clk, dut.rst)

    async def _stall_while(self, end: Any, is_moving: Any) -> None:
        """Pause at random, but only while a port is set, so that the bench sleeps while the core computes."""
        while True:
            for pause in pauses(self._rng):
                end.pause = pause
                await FallingEdge(self._dut.clk)
                if is_moving.value != 1 or self._rng.random() < 0.05:
                    break
            if is_moving.value != 1:
                await RisingEdge(is_moving)

    async def _count_dropped(self) -> None:
        while True:
            await RisingEdge(self._dut.dropped)
            self._dropped += 1

    async def _reload(self) -> None:
        dut = self._dut
        await self._loads.send(bytes.fromhex(self._script.weights))
        await RisingEdge(dut.loaded)
        await FallingEdge(dut.clk)
        require(dut.weights.value == int(self._script.new_fingerprint, 16), "the port weights is wrong after a load")

    async def run(self) -> None:
        """Put a packet that is too short or too long before every third row."""
        script, size = self._script, self._beat_bytes
        if script.weights:
            await self._reload()
        cocotb.start_soon(self._stall_while(self._source, self._dut.s_axis_tready))
        cocotb.start_soon(self._stall_while(self._sink, self._dut.m_axis_tvalid))
        cocotb.start_soon(self._count_dropped())
        beats, spoilt = ceil(script.row_bytes / size), 0
        wrong_lengths = sorted({1, beats - 1, beats + 1, 2 * beats} - {0, beats})
        for number, row in enumerate(script.rows):
            if number % 3 == 1:
                self._source.send_nowait(self._rng.randbytes(size * wrong_lengths[spoilt % len(wrong_lengths)]))
                spoilt += 1
            self._source.send_nowait(int(row, 16).to_bytes(size * beats, "little"))
        for _ in script.rows:
            answer = bytes((await self._sink.recv()).tdata)
            require(len(answer) == size * ceil(script.answer_bytes / size), f"an answer had {len(answer)} bytes")
            self._answers.append(answer)
        await Timer(script.patience * PERIOD_NS // 2, "ns")
        require(self._sink.empty(), "an answer came that no row asked for")
        require(self._dropped == spoilt, f"{spoilt} packets had a wrong length, and {self._dropped} were reported")
