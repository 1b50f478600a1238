"""A folder in which bitquorum touches only the files that it wrote itself."""

import errno
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile

from filelock import FileLock, Timeout
from pydantic import ValidationError, field_validator

from bitquorum import progress
from bitquorum.errors import InputError
from bitquorum.spec.digest import digest
from bitquorum.spec.record import Record

LEDGER, _LOCK = "files.json", ".bitquorum.lock"
_PROBE_BYTES = 8192


class _Ledger(Record):
    written_by_bitquorum: dict[str, tuple[str, ...]]
    """Each file has the hashes of its last two contents, because a write may have been cut short."""

    @field_validator("written_by_bitquorum")
    @classmethod
    def _stay_inside(cls, files: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        if any(PurePosixPath(name).name != name or name == ".." or "\\" in name for name in files):
            raise ValueError("a name leads out of the folder")
        return files

    def dumps(self) -> bytes:
        return self.model_dump_json(indent=1).encode()


class Folder:
    """Keeps a ledger of its own files. Any other file is left alone, and one that the user edited is kept aside."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Name the folder and a way out when the system refuses a write."""
        try:
            yield
        except OSError as error:
            way_out = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Make it writable"
            raise InputError(
                f"{self.path} cannot be written: {error.strerror}. {way_out}, or use another folder"
            ) from None

    @contextmanager
    def lock(self, *, wait: bool = True) -> Iterator[None]:
        """Wait until no other process or thread is changing the folder, and keep them out. Locks can be nested."""
        lock = FileLock(self.path.resolve() / _LOCK, is_singleton=True)
        with self._writing():
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                if not wait:
                    raise
                progress.say(f"Waiting for another bitquorum command to finish in {self.path}")
                lock.acquire()
        try:
            yield
        finally:
            lock.release()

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
        """List the files here that are bitquorum's."""
        return [name for name in self._ledger() if (self.path / name).is_file()]

    def read(self, name: str) -> bytes | None:
        """Return a file's contents, or None if it is not there."""
        return (self.path / name).read_bytes() if (self.path / name).is_file() else None

    def contents(self) -> dict[str, bytes]:
        """Return all of bitquorum's files by name."""
        return {name: (self.path / name).read_bytes() for name in self.names()}

    def claim(self, names: Iterable[str]) -> None:
        """Refuse now if the folder cannot be written, or one of these names is taken by someone else's file."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Choose a folder with --out")
        nearest = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
        with self._writing(), TemporaryFile(dir=nearest, buffering=0) as probe:
            probe.write(bytes(_PROBE_BYTES))
        ledger = self._ledger()
        for name in names:
            if name not in ledger and os.path.lexists(self.path / name):
                raise InputError(
                    f"{self.path / name} exists and bitquorum did not write it. Move it, or choose another --out"
                )

    def _keep_edits(self, name: str, hashes: tuple[str, ...]) -> None:
        content = self.read(name)
        if content is not None and digest(content) not in hashes:
            first = f"{name}.edited-{digest(content)[:8]}"
            names = chain([first], (f"{first}-{n}" for n in count(2)))
            kept = next(each for each in names if not os.path.lexists(self.path / each) or self._holds(each, content))
            self._replace({kept: content})
            progress.say(f"{self.path / name} was edited. The edited copy is kept as {kept}")

    def _holds(self, name: str, content: bytes) -> bool:
        return not (self.path / name).is_symlink() and self.read(name) == content

    def _replace(self, files: Mapping[str, bytes]) -> None:
        """Every file is complete on disk before the first takes its name, and no symbolic link is followed."""
        staged = {name: self.path / f".{name}.{os.getpid()}.partial" for name in files}
        try:
            with self._writing():
                for name, content in files.items():
                    staged[name].unlink(missing_ok=True)
                    with staged[name].open("xb") as file:
                        file.write(content)
                for name, path in staged.items():
                    path.replace(self.path / name)
        finally:
            for path in staged.values():
                path.unlink(missing_ok=True)

    def write(self, files: Mapping[str, bytes | str]) -> None:
        """Write whole files, or none of them."""
        contents = {name: each.encode() if isinstance(each, str) else each for name, each in files.items()}
        self.claim(contents)
        with self.lock():
            ledger = self._ledger()
            for name, content in contents.items():
                self._keep_edits(name, (*ledger.get(name, ()), digest(content)))
                ledger[name] = tuple(dict.fromkeys((digest(content), *ledger.get(name, ()))))[:2]
            if contents:
                self._replace({LEDGER: _Ledger(written_by_bitquorum=ledger).dumps()} | contents)

    def remove(self, names: Iterable[str]) -> None:
        """Remove those of these files that are bitquorum's."""
        with self.lock():
            ledger = self._ledger()
            if owned := ledger.keys() & set(names):
                for name in sorted(owned):
                    self._keep_edits(name, ledger.pop(name))
                    (self.path / name).unlink(missing_ok=True)
                self._replace({LEDGER: _Ledger(written_by_bitquorum=ledger).dumps()})

    def keep_copy(self) -> Path:
        """Copy all of bitquorum's files into a new folder inside this one, and return its path."""
        with self.lock():
            copy = next(path for n in count(1) if not os.path.lexists(path := self.path / f"replaced-{n}"))
            copy.mkdir()
            Folder(copy)._replace({LEDGER: (self.path / LEDGER).read_bytes()} | self.contents())
        return copy

    def wrote(self, name: str, content: bytes) -> bool:
        """Say whether bitquorum wrote these contents under this name."""
        return digest(content) in self._ledger().get(name, ())

    def is_intact(self, name: str) -> bool:
        """Say whether the file is there, as bitquorum wrote it."""
        content = self.read(name)
        return content is not None and self.wrote(name, content)
