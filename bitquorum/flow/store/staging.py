"""Where a change to a folder waits, so that a command that is killed leaves either all of it or none.

The new files are written into a subfolder, and one rename then marks that as ready. Until then the change can be
dropped. From then on it can be finished, by whichever command comes next.
"""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

_PARTIAL, _READY = ".bitquorum.partial", ".bitquorum.ready"
_LOOSE_PARTIAL = re.compile(r"\..+\.\d+\.partial")
"""Builds of format 1 and 2 may hold such files, from a command that was killed."""


class Staging:
    """The waiting change of the folder `path`. Whoever alters it must hold that folder's lock."""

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
