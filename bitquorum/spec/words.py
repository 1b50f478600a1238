"""The words on the core's two streams, and the record of answers that the model, the RTL and a board all return."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bitquorum.spec.ensemble import Ensemble, Order, Vote

Answers = Mapping[str, NDArray[np.int64]]
"""Each field of the answer word by name, with rows on the first axis and then the field's own axes."""


@dataclass(frozen=True)
class Field:
    """An array of unsigned numbers in a word, packed from the low bits up with the last axis running fastest."""

    name: str
    lsb: int
    bits: int
    axes: tuple[tuple[str, int], ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(size for _, size in self.axes)

    @property
    def width(self) -> int:
        return self.bits * prod(self.shape)

    def elements(self) -> Iterator[tuple[dict[str, int], int]]:
        """Each number's place on the axes, and its lowest bit. A lone pass needs no number."""
        for count, index in enumerate(np.ndindex(self.shape)):
            place = {axis: at for (axis, size), at in zip(self.axes, index, strict=True) if (axis, size) != ("pass", 1)}
            yield place, self.lsb + count * self.bits


@dataclass(frozen=True)
class Word:
    """Fields side by side, padded with zeros to whole bytes."""

    fields: tuple[Field, ...]

    @classmethod
    def of(cls, *parts: tuple[str, int, Mapping[str, int]]) -> Self:
        """From each field's name, bits and axes."""
        fields, lsb = [], 0
        for name, bits, axes in parts:
            fields.append(Field(name, lsb, bits, tuple(axes.items())))
            lsb += fields[-1].width
        return cls(tuple(fields))

    @property
    def size(self) -> int:
        """In bytes."""
        return -(-sum(field.width for field in self.fields) // 8)

    @property
    def bits(self) -> int:
        return 8 * self.size

    def pack(self, values: Mapping[str, NDArray[np.integer]]) -> list[bytes]:
        """One little-endian word for each row."""
        parts = [
            (values[field.name][..., None] >> np.arange(field.bits, dtype=np.uint8) & 1).reshape(-1, field.width)
            for field in self.fields
        ]
        return [row.tobytes() for row in np.packbits(np.hstack(parts), axis=1, bitorder="little")]

    def unpack(self, words: Sequence[bytes]) -> Answers:
        packed = np.frombuffer(b"".join(words), np.uint8).reshape(len(words), self.size)
        bits = np.unpackbits(packed, axis=1, bitorder="little")
        return {
            field.name: bits[:, field.lsb : field.lsb + field.width].reshape(len(words), *field.shape, field.bits)
            @ (1 << np.arange(field.bits))
            for field in self.fields
        }

    def differences(self, expected: bytes, seen: bytes) -> list[str]:
        """Where two words differ, such as `score of member 2, class 7: expected 913, got 910`."""
        want, got = int.from_bytes(expected, "little"), int.from_bytes(seen, "little")
        found = []
        for field in self.fields:
            for place, lsb in field.elements():
                a, b = (word >> lsb & ((1 << field.bits) - 1) for word in (want, got))
                if a != b:
                    where = ", ".join(f"{axis} {at}" for axis, at in place.items())
                    found.append(f"{field.name}{' of ' + where if where else ''}: expected {a}, got {b}")
        return found or ["the padding is not zero"] * (want != got)


def row_word(ensemble: Ensemble) -> Word:
    return Word.of(("code", ensemble.bits, {"input": ensemble.inputs}))


def pack_rows(ensemble: Ensemble, codes: NDArray[np.uint16]) -> list[bytes]:
    return row_word(ensemble).pack({"code": codes})


def answer_word(ensemble: Ensemble) -> Word:
    """The verdict is in the lowest bits, so a user who wants no more can leave the rest unconnected."""
    votes = {"pass": ensemble.passes, "member": len(ensemble.members)}
    ticks = ("ticks", ensemble.length.bit_length(), {"pass": ensemble.passes})
    if isinstance(ensemble.voter, Vote):
        return Word.of(
            ("class", ensemble.class_bits, {}),
            ("votes", ensemble.votes.bit_length(), {}),
            ("review", 1, {}),
            ("choice", ensemble.class_bits, votes),
            ticks,
            ("score", ensemble.score_bits, votes | {"class": ensemble.outputs}),
        )
    statistics: list[tuple[str, int, Mapping[str, int]]] = [(name, ensemble.score_bits, {}) for name in Order.ranks(1)]
    return Word.of(*statistics, ticks, ("score", ensemble.score_bits, votes))


def join(batches: Sequence[Answers]) -> Answers:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
