"""`held_out.npz`: the held-out rows that a build keeps, so that it works without its data file."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray

from bitquorum.flow.store.stored import damaged
from bitquorum.settings import limits


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Encoded rows that took no part in training."""

    codes: NDArray[np.uint16]
    targets: NDArray[Any]

    @classmethod
    def sample(cls, codes: NDArray[np.uint16], targets: NDArray[Any]) -> Self:
        """Take as many of these rows as a build keeps, in their own order."""
        kept = np.sort(np.random.default_rng(0).permutation(len(codes))[: limits.HELD_OUT_ROWS])
        return cls(codes[kept], targets[kept])

    def dumps(self, identity: str) -> bytes:
        """Write the rows, marked as belonging to the trained design of this identity."""
        file = io.BytesIO()
        np.savez_compressed(file, codes=self.codes, targets=self.targets, ensemble=identity)
        return file.getvalue()

    @classmethod
    def load(cls, path: Path, identity: str) -> Self:
        """Read the rows that belong to the trained design of this identity."""
        try:
            with np.load(path, allow_pickle=False) as arrays:
                owner, rows = str(arrays["ensemble"]), cls(arrays["codes"], arrays["targets"])
        except (OSError, ValueError, KeyError, EOFError, BadZipFile, ZlibError):
            raise damaged(path) from None
        if owner != identity:
            raise damaged(path, "it belongs to another ensemble")
        return rows
