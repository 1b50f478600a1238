"""The masters of the two memory buses, which stall at random."""

import random
from collections.abc import Iterator
from typing import Any, Protocol

from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp
from cocotbext.wishbone.driver import WBOp, WishboneMaster

from bitquorum.circuit.buses import WORD_BYTES
from bitquorum.sim.buses.script import require


class Master(Protocol):
    """Reads and writes bytes. An address counts words, and `offset` counts bytes from there."""

    async def read(self, address: int, words: int) -> bytes:
        """Return whole words, lowest first."""

    async def write(self, address: int, data: bytes, offset: int = 0) -> None:
        """Write these bytes, and no others."""


def pauses(rng: random.Random) -> Iterator[bool]:
    """Say for each clock whether to pause. Some runs never do, and some mostly do."""
    share = rng.choice([0, 0, 0.3, 0.7])
    while True:
        yield rng.random() < share


class Wishbone:
    """The master of cocotbext-wishbone, with idle clocks between the accesses of a cycle."""

    def __init__(self, dut: Any, rng: random.Random) -> None:
        names = {name: name for name in ("cyc", "stb", "we", "adr", "ack")} | {"datwr": "dat_w", "datrd": "dat_r"}
        self._master, self._rng = WishboneMaster(dut, "wb", dut.clk, signals_dict=names), rng

    async def _cycle(self, accesses: list[WBOp]) -> list[Any]:
        for access in accesses:
            access.idle = self._rng.choice([0, 0, 1, 5])
        replies = await self._master.send_cycle(accesses)
        require(len(replies) == len(accesses), f"{len(accesses)} requests were acknowledged {len(replies)} times")
        return list(replies)

    async def read(self, address: int, words: int) -> bytes:
        replies = await self._cycle([WBOp(address + k) for k in range(words)])
        require(all(each.datrd.is_resolvable for each in replies), "a word that was read is X or Z")
        return b"".join(int(each.datrd).to_bytes(WORD_BYTES, "little") for each in replies)

    async def write(self, address: int, data: bytes, offset: int = 0) -> None:
        accesses: dict[int, WBOp] = {}
        for at, byte in enumerate(data, offset):
            word, lane = divmod(at, WORD_BYTES)
            # The lanes that are not selected carry noise.
            access = accesses.setdefault(word, WBOp(address + word, self._rng.getrandbits(32), sel=0))
            access.dat, access.sel = access.dat & ~(255 << 8 * lane) | byte << 8 * lane, access.sel | 1 << lane
        await self._cycle(list(accesses.values()))


class AxiLite:
    """The master of cocotbext-axi, each of whose five channels pauses by itself."""

    def __init__(self, dut: Any, rng: random.Random) -> None:
        self._master, self._rng = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst), rng

    async def _stalled(self, access: Any, *channels: Any) -> Any:
        """Pause only during an access, since a pausing channel wakes the bench in every clock."""
        for channel in channels:
            channel.set_pause_generator(pauses(self._rng))
        reply = await access
        for channel in channels:
            channel.clear_pause_generator()
        require(reply.resp == AxiResp.OKAY, f"the response was {reply.resp.name}")
        return reply

    async def read(self, address: int, words: int) -> bytes:
        side = self._master.read_if
        access = side.read(WORD_BYTES * address, WORD_BYTES * words)
        return bytes((await self._stalled(access, side.ar_channel, side.r_channel)).data)

    async def write(self, address: int, data: bytes, offset: int = 0) -> None:
        side = self._master.write_if
        access = side.write(WORD_BYTES * address + offset, data)
        await self._stalled(access, side.aw_channel, side.w_channel, side.b_channel)
