"""The base of every record that is saved in a build folder, and the hashes that tell when one has changed."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An immutable value that refuses unknown fields and round-trips through JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, record: object) -> Self:
        """Return `record` as this type, for code that deals with only one of the types that a field can hold."""
        if not isinstance(record, cls):
            raise TypeError(f"expected {cls.__name__}, but got {type(record).__name__}")
        return record

    def replaced(self, **fields: Any) -> Self:
        """Return a copy in which these fields have new values. They are not validated."""
        return self.model_copy(update=fields)

    def digest(self) -> str:
        """Hash the fields that differ from their defaults, so that adding a field to a record changes no hash."""
        return sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def digest(*parts: object) -> str:
    """Return a short hash of bytes, and of other values by their `repr`."""
    hashes = (sha256(part if isinstance(part, bytes) else repr(part).encode()).digest() for part in parts)
    return sha256(b"".join(hashes)).hexdigest()[:20]


@cache
def code_digest() -> str:
    """Hash this package's own source, since a git install can change with no new version number."""
    package = Path(__file__).parent
    return digest(*(path.read_bytes() for path in sorted([*package.rglob("*.py"), *package.rglob("templates/*")])))
