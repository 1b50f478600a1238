"""How numbers are packed into the words on the core's two streams."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, prod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.integer[Any]]
"""What a core takes, with shape (rows, inputs): each input's value in fixed point, or its code if the host encodes."""
Codes = NDArray[np.integer[Any]]
"""What the members read, with the same shape. They are never negative."""

FieldSize = tuple[str, int, Mapping[str, int]]
"""A field's name, the width of each of its numbers, and the length of each of its axes."""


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
        """Yield each number's place on the axes, and its lowest bit. A lone pass needs no number."""
        for count, index in enumerate(np.ndindex(self.shape)):
            place = {axis: at for (axis, size), at in zip(self.axes, index, strict=True) if (axis, size) != ("pass", 1)}
            yield place, self.lsb + count * self.bits


@dataclass(frozen=True)
class Word:
    """Fields side by side, padded with zeros to whole bytes."""

    fields: tuple[Field, ...]

    @classmethod
    def of(cls, *parts: FieldSize) -> Self:
        """Lay the fields out from the lowest bit up."""
        fields, lsb = [], 0
        for name, bits, axes in parts:
            fields.append(Field(name, lsb, bits, tuple(axes.items())))
            lsb += fields[-1].width
        return cls(tuple(fields))

    def followed_by(self, *parts: FieldSize) -> "Word":
        """Return the word with more fields above its own."""
        return Word.of(*((field.name, field.bits, dict(field.axes)) for field in self.fields), *parts)

    @property
    def size(self) -> int:
        """The length of the word in bytes."""
        return ceil(sum(field.width for field in self.fields) / 8)

    @property
    def bits(self) -> int:
        return 8 * self.size

    def pack(self, values: Mapping[str, NDArray[np.integer]]) -> list[bytes]:
        """Return one little-endian word for each row. A negative number goes in as its two's complement."""
        parts = [
            (values[field.name][..., None] >> np.arange(field.bits, dtype=np.uint8) & 1).reshape(-1, field.width)
            for field in self.fields
        ]
        return [row.tobytes() for row in np.packbits(np.hstack(parts), axis=1, bitorder="little")]

    def unpack(self, words: Sequence[bytes]) -> dict[str, NDArray[np.int64]]:
        """Return each field of the words by name, with rows on the first axis and then the field's own axes."""
        packed = np.frombuffer(b"".join(words), np.uint8).reshape(len(words), self.size)
        bits = np.unpackbits(packed, axis=1, bitorder="little")
        return {
            field.name: bits[:, field.lsb : field.lsb + field.width].reshape(len(words), *field.shape, field.bits)
            @ (1 << np.arange(field.bits))
            for field in self.fields
        }

    def differences(self, expected: bytes, seen: bytes) -> list[str]:
        """List where two words differ, as in `score of member 2, class 7: expected 913, got 910`."""
        want, got = int.from_bytes(expected, "little"), int.from_bytes(seen, "little")
        found = []
        for field in self.fields:
            for place, lsb in field.elements():
                a, b = (word >> lsb & ((1 << field.bits) - 1) for word in (want, got))
                if a != b:
                    where = ", ".join(f"{axis} {at}" for axis, at in place.items())
                    found.append(f"{field.name}{' of ' + where if where else ''}: expected {a}, got {b}")
        if want != got and not found:
            return ["the padding is not zero"]
        return found
