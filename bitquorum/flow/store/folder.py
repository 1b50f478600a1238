"""A folder in which bitquorum touches only the files that it wrote itself."""

import errno
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryFile

from filelock import FileLock, Timeout
from pydantic import ValidationError, field_validator

from bitquorum import progress
from bitquorum.errors import InputError
from bitquorum.record import Record, digest

_PARTIAL, _READY = ".bitquorum.partial", ".bitquorum.ready"
_LOOSE_PARTIAL = re.compile(r"\..+\.\d+\.partial")
"""Builds of format 1 and 2 may hold such files, from a command that was killed."""
LEDGER, _LOCK = "files.json", ".bitquorum.lock"
_PROBE_BYTES = 8192


class Staging:
    """Where a change to the folder `path` waits, so that a command that is killed leaves either all of it or none.

    The new files are written into a subfolder, and one rename then marks that as ready. Until then the change can be
    dropped. From then on whichever command comes next can finish it. Whoever alters it must hold the folder's lock.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self.ready = path / _READY

    def is_ready(self) -> bool:
        """Say whether a change has been decided, and is not finished yet."""
        return self.ready.is_dir() and not self.ready.is_symlink()

    def leftovers(self) -> list[Path]:
        """List what remains of changes that were never decided."""
        paths = self._path.glob(".*.partial")
        return [path for path in paths if path.name == _PARTIAL or _LOOSE_PARTIAL.fullmatch(path.name)]

    def drop_leftovers(self) -> None:
        """Delete the `leftovers`."""
        for path in self.leftovers():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()

    def make_folder(self, target: Path, files: Mapping[str, bytes]) -> None:
        """Make the subfolder `target` with all of these files, or do not make it."""
        partial = self._path / _PARTIAL
        try:
            partial.mkdir()
            for name, content in files.items():
                (partial / name).write_bytes(content)
            partial.replace(target)
        finally:
            self.drop_leftovers()


class _Ledger(Record):
    written_by_bitquorum: dict[str, tuple[str, ...]]
    """Each file has the hashes of the contents that count as bitquorum's own."""

    @field_validator("written_by_bitquorum")
    @classmethod
    def _stay_inside(cls, files: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        # Windows has the most ways to write a path: either slash, and a drive.
        if any(PureWindowsPath(name).name != name or name == ".." for name in files):
            raise ValueError("a name leads out of the folder")
        return files

    def dumps(self) -> bytes:
        return self.model_dump_json(indent=1).encode()


class Folder:
    """Keeps a ledger of its own files. Any other file is left alone, and one that the user edited is kept aside."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._staging = Staging(path)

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
            with self._writing():
                self._staging.drop_leftovers()
                if self._staging.is_ready():
                    self._finish_change()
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
        self.recover()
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
            (self.path / name).replace(self.path / kept)
            progress.say(f"{self.path / name} was edited. The edited copy is kept as {kept}")

    def _holds(self, name: str, content: bytes) -> bool:
        return not (self.path / name).is_symlink() and self.read(name) == content

    def _finish_change(self) -> None:
        """Bring the files into line with the waiting ledger. That moves last, so this can be cut short and repeated."""
        ready = Folder(self._staging.ready)
        if (ready.path / LEDGER).is_file():
            old, new = self._ledger(), ready._ledger()
            for name in ready.names():
                self._keep_edits(name, (*old.get(name, ()), *new[name]))
                (ready.path / name).replace(self.path / name)
            for name in sorted(old.keys() - new.keys()):
                self._keep_edits(name, old[name])
                (self.path / name).unlink(missing_ok=True)
            (ready.path / LEDGER).replace(self.path / LEDGER)
        ready.path.rmdir()

    def recover(self) -> None:
        """Finish or drop the change of a command that was killed. Taking the lock does that."""
        if self._staging.is_ready():
            with self.lock():
                return
        if self._staging.leftovers():
            with suppress(InputError), self.lock(wait=False):  # They do no harm to a busy or read-only folder.
                return

    def write(self, files: Mapping[str, bytes | str], remove: Iterable[str] = ()) -> None:
        """Write some files and remove others of bitquorum's, as one change that happens wholly or not at all."""
        contents = {name: each.encode() if isinstance(each, str) else each for name, each in files.items()}
        self.claim(contents)
        with self.lock(), self._writing():
            old, going = self._ledger(), set(remove)
            new = {name: hashes for name, hashes in old.items() if name not in going}
            new |= {name: (digest(content),) for name, content in contents.items()}
            if contents or new != old:
                ledger = _Ledger(written_by_bitquorum=new).dumps()
                self._staging.make_folder(self._staging.ready, contents | {LEDGER: ledger})
                self._finish_change()

    def keep_copy(self) -> Path:
        """Copy all of bitquorum's files into a new folder inside this one, and return its path."""
        with self.lock(), self._writing():
            copy = next(path for n in count(1) if not os.path.lexists(path := self.path / f"replaced-{n}"))
            self._staging.make_folder(copy, {LEDGER: (self.path / LEDGER).read_bytes()} | self.contents())
        return copy

    def wrote(self, name: str, content: bytes) -> bool:
        """Say whether bitquorum wrote these contents under this name."""
        return digest(content) in self._ledger().get(name, ())

    def is_intact(self, name: str) -> bool:
        """Say whether the file is there, as bitquorum wrote it."""
        content = self.read(name)
        return content is not None and self.wrote(name, content)
