"""`weights.bin`, which is all that a reloadable core needs to become another ensemble of the same circuit.

| Bytes | |
|---|---|
| 8 | The circuit's name |
| `planes` x `plane_bytes` | Plane `n` has the bit at address `n` of every RAM, with the first RAM's lowest |
| `constants.size` | The ensemble's fingerprint, lowest byte first, and then its calibrated constants |
| 4 | The CRC-32 of all the bytes before it |
"""

import zlib
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bitquorum.circuit.ensemble import FINGERPRINT_BYTES, Ensemble
from bitquorum.circuit.vote.classes import Vote
from bitquorum.circuit.words import FieldSize, Word

CHECK_BYTES = 4
CLOCKS_PER_BYTE = 6
"""The load port takes a byte in at most this many clocks, once the rows that were in the core are through."""


def most_stop_lead(ensemble: Ensemble) -> int:
    """Return a lead that no row can reach, so that a core which is loaded with it never stops early."""
    return len(ensemble.members) * ensemble.scores.top + 1


def _constants(ensemble: Ensemble) -> list[tuple[FieldSize, ArrayLike]]:
    """List the values that a load writes to registers, each with its field."""
    voter, sizes, found = Vote.of(ensemble.voter), ensemble.scores, list[tuple[FieldSize, ArrayLike]]()
    if voter.top_weight:
        found.append((("weights", voter.top_weight.bit_length(), {"member": sizes.members}), voter.weights))
    if ensemble.head_starts:
        found.append((("starts", sizes.most_head_start.bit_length(), {"class": sizes.outputs}), sizes.starts))
    # All leads that are out of reach act alike, so each is cut to the least of them.
    if ensemble.early_stop:
        most = most_stop_lead(ensemble)
        found.append((("stop_lead", most.bit_length(), {}), min(most, ensemble.early_stop.lead)))
    if voter.review_lead:
        most = 1 << voter.total_bits(sizes)
        found.append((("review_lead", most.bit_length(), {}), min(most, voter.review_lead)))
    fingerprint = list(bytes.fromhex(ensemble.fingerprint)[::-1])
    return [(("fingerprint", 8, {"byte": FINGERPRINT_BYTES}), fingerprint), *found]


@dataclass(frozen=True)
class WeightsLayout:
    """The sizes of the file's parts, which are the same for every ensemble of one circuit."""

    planes: int
    plane_bytes: int
    constants: Word

    @classmethod
    def of(cls, ensemble: Ensemble) -> Self:
        """Return the layout for a reloadable ensemble."""
        rams = [ram for member in ensemble.members for ram in member.rams]
        constants = Word.of(*(field for field, _ in _constants(ensemble)))
        return cls(1 << max(ram.address_bits for ram in rams), ceil(len(rams) / 8), constants)

    @property
    def constants_start(self) -> int:
        """The number of bytes before the constants."""
        return FINGERPRINT_BYTES + self.planes * self.plane_bytes

    @property
    def size(self) -> int:
        """The length of the file in bytes."""
        return self.constants_start + self.constants.size + CHECK_BYTES


def constant_bytes(ensemble: Ensemble) -> bytes:
    """Return the part of the file that holds the constants and the fingerprint."""
    values = {name: np.array([value]) for (name, _, _), value in _constants(ensemble)}
    return WeightsLayout.of(ensemble).constants.pack(values)[0]


def circuit_bytes(ensemble: Ensemble) -> bytes:
    """Return the name of the ensemble's circuit, with which the file starts."""
    return bytes.fromhex(ensemble.circuit or "")


def weights_file(ensemble: Ensemble) -> bytes:
    """Return the file for a reloadable ensemble."""
    rams = [ram for member in ensemble.members for ram in member.rams]
    # A smaller RAM ignores the high bits of the address, so its bits repeat.
    planes = [
        [ram.bits >> plane % (1 << ram.address_bits) & 1 for ram in rams]
        for plane in range(WeightsLayout.of(ensemble).planes)
    ]
    body = circuit_bytes(ensemble) + np.packbits(planes, axis=1, bitorder="little").tobytes() + constant_bytes(ensemble)
    return body + zlib.crc32(body).to_bytes(CHECK_BYTES, "little")
