"""A folder in which bitquorum touches only the files that it wrote itself."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from pydantic import ValidationError, field_validator

from bitquorum import progress
from bitquorum.errors import InputError
from bitquorum.spec.digest import digest
from bitquorum.spec.record import Record

LEDGER = "files.json"


class _Ledger(Record):
    written_by_bitquorum: dict[str, tuple[str, ...]]
    """Each file, with the hashes of its last two contents: a write may have been cut short."""

    @field_validator("written_by_bitquorum")
    @classmethod
    def _stay_inside(cls, files: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        if any(PurePosixPath(name).name != name or name == ".." or "\\" in name for name in files):
            raise ValueError("a name leads out of the folder")
        return files


class Folder:
    """Keeps a ledger of its own files. Any other file is left alone, and one that the user edited is kept aside."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def _ledger(self) -> dict[str, tuple[str, ...]]:
        if not os.path.lexists(self.path / LEDGER):
            return {}
        try:
            return dict(_Ledger.model_validate_json((self.path / LEDGER).read_bytes()).written_by_bitquorum)
        except ValidationError:
            raise InputError(
                f"{self.path / LEDGER} is damaged, or bitquorum did not write it. Choose another folder with --out"
            ) from None

    def names(self) -> list[str]:
        """The files here that are bitquorum's."""
        return [name for name in self._ledger() if (self.path / name).is_file()]

    def read(self, name: str) -> bytes | None:
        return (self.path / name).read_bytes() if (self.path / name).is_file() else None

    def contents(self) -> dict[str, bytes]:
        return {name: (self.path / name).read_bytes() for name in self.names()}

    def claim(self, names: Iterable[str]) -> None:
        """Refuse now if one of these names is taken by someone else's file."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Choose a folder with --out")
        ledger = self._ledger()
        for name in names:
            if name not in ledger and os.path.lexists(self.path / name):
                raise InputError(
                    f"{self.path / name} exists and bitquorum did not write it. Move it, or choose another --out"
                )

    def _keep_edits(self, name: str, hashes: tuple[str, ...]) -> None:
        content = self.read(name)
        if content is not None and digest(content) not in hashes:
            kept = self.path / f"{name}.edited-{digest(content)[:8]}"
            kept.write_bytes(content)
            progress.say(f"{self.path / name} was edited. The edited copy is kept as {kept.name}")

    def _replace(self, files: Mapping[str, bytes]) -> None:
        """Every file is complete on disk before the first takes its name."""
        staged = {name: self.path / f".{name}.{os.getpid()}.partial" for name in files}
        try:
            for name, content in files.items():
                staged[name].write_bytes(content)
            for name, path in staged.items():
                path.replace(self.path / name)
        finally:
            for path in staged.values():
                path.unlink(missing_ok=True)

    def write(self, files: Mapping[str, bytes | str]) -> None:
        contents = {name: each.encode() if isinstance(each, str) else each for name, each in files.items()}
        self.claim(contents)
        self.path.mkdir(parents=True, exist_ok=True)
        ledger = self._ledger()
        for name, content in contents.items():
            self._keep_edits(name, (*ledger.get(name, ()), digest(content)))
            ledger[name] = tuple(dict.fromkeys((digest(content), *ledger.get(name, ()))))[:2]
        self._replace({LEDGER: _Ledger(written_by_bitquorum=ledger).model_dump_json(indent=1).encode()} | contents)

    def remove(self, names: Iterable[str]) -> None:
        ledger = self._ledger()
        if owned := [name for name in names if name in ledger]:
            for name in owned:
                self._keep_edits(name, ledger.pop(name))
                (self.path / name).unlink(missing_ok=True)
            self._replace({LEDGER: _Ledger(written_by_bitquorum=ledger).model_dump_json(indent=1).encode()})

    def is_intact(self, name: str) -> bool:
        """Whether the file is there, as bitquorum wrote it."""
        content = self.read(name)
        return content is not None and digest(content) in self._ledger().get(name, ())
