"""`ensemble.json`: a trained design as plain JSON, with a format number and a checksum."""

import json
from contextlib import suppress
from pathlib import Path

from bitquorum.circuit.trained import Trained
from bitquorum.errors import InputError
from bitquorum.flow.store.migrations import FORMAT, migrated
from bitquorum.record import digest


def damaged(path: Path, why: str = "") -> InputError:
    """Return the error for a file of a build that cannot be read."""
    state = f"damaged: {why}" if why else "damaged or missing"
    return InputError(f"{path} is {state}. Run `bitquorum train` on the design again")


def _checksum(document: object) -> str:
    return digest(json.dumps(document, sort_keys=True))


def dumps(trained: Trained) -> bytes:
    """Write a trained design in the current format."""
    document = {"format": FORMAT, **trained.model_dump(mode="json")}
    return json.dumps(document | {"checksum": _checksum(document)}, separators=(",", ":")).encode()


def refuse_newer(content: bytes, path: Path) -> None:
    """Refuse a file from a later release, which can be neither read nor safely replaced."""
    written = FORMAT
    with suppress(ValueError, KeyError, TypeError):
        written = int(json.loads(content)["format"])
    if written > FORMAT:
        raise InputError(
            f"{path.parent} has format {written}, from a newer bitquorum, and this one knows formats up to {FORMAT}. "
            "Upgrade it, or use another folder"
        )


def loads(content: bytes, path: Path) -> Trained:
    """Read a trained design of any released format. `path` is for messages."""
    refuse_newer(content, path)
    try:
        document = json.loads(content)
        if document.pop("checksum") == _checksum(document):
            return Trained.model_validate(migrated(document.pop("format"), document))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise damaged(path) from None
    raise damaged(path, "its checksum is wrong")
