"""The base of every record that is saved in a build folder."""

from hashlib import sha256

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An immutable value that refuses unknown fields and round-trips through JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def digest(self) -> str:
        """A hash that changes when any field does."""
        return sha256(self.model_dump_json().encode()).hexdigest()
