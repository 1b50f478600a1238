"""A build folder: a trained design, its held-out rows, and a report that shows only what is current."""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from bitquorum import process
from bitquorum.errors import InputError
from bitquorum.flow.folder import Folder
from bitquorum.spec import design_file, limits
from bitquorum.spec.digest import digest
from bitquorum.spec.report import Report
from bitquorum.spec.settings import Design
from bitquorum.spec.trained import FORMAT, Trained

DESIGN, ENSEMBLE, HELD_OUT, REPORT = "design.toml", "ensemble.json", "held_out.npz", "report.json"
CORE, CORE_JSON, PAGE = "core.v", "core.json", "report.html"
TRAINING_FILES = (ENSEMBLE, HELD_OUT, DESIGN, REPORT)
VERILOG_FILES = (CORE, CORE_JSON, "bench.v", "vectors.hex", "datasheet.md")
_TRAINING_PARTS = (
    "data",
    "training",
    "accuracy",
    "error",
    "validation",
    "conversion",
    "budget",
    "early_stop",
    "latency",
    "estimate",
)


@dataclass(frozen=True)
class HeldOut:
    """Encoded rows that took no part in training."""

    codes: NDArray[np.uint16]
    targets: NDArray[Any]


def result_digest(trained: Trained) -> str:
    """Of all that decides an answer."""
    return digest(trained.ensemble.digest(), trained.table.digest(), trained.band)


def _checksum(document: object) -> str:
    return digest(json.dumps(document, sort_keys=True))


class Build:
    """An open build folder."""

    def __init__(self, folder: Folder, trained: Trained) -> None:
        self.folder, self.trained, self.digest = folder, trained, result_digest(trained)

    @classmethod
    def open(cls, path: Path) -> Self:
        folder = Folder(path)
        content = folder.read(ENSEMBLE)
        if content is None:
            near = Path("build") / path
            hint = f"Did you mean {near}?" if (near / ENSEMBLE).is_file() else "`bitquorum train` makes one"
            raise InputError(f"{path} is not a build folder: it has no {ENSEMBLE}. {hint}")
        try:
            document = json.loads(content)
            if (written := document["format"]) > FORMAT:
                raise InputError(
                    f"{path} has format {written}, from a newer bitquorum. This one reads {FORMAT}, so upgrade it"
                )
            if document.pop("checksum") != _checksum(document):
                raise _damaged(path / ENSEMBLE, "its checksum is wrong")
            build = cls(folder, Trained.model_validate(document))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError):
            raise _damaged(path / ENSEMBLE) from None
        return build

    @classmethod
    def create(cls, path: Path, trained: Trained, held_out: HeldOut, report: Report) -> Self:
        """Write a newly trained design. Later steps' results stay only if the ensemble came out the same."""
        build = cls(Folder(path), trained)
        kept = np.sort(np.random.default_rng(0).permutation(len(held_out.codes))[: limits.HELD_OUT_ROWS])
        same = False
        with suppress(InputError):
            earlier = cls.open(path)
            if earlier.digest == build.digest and np.array_equal(earlier.held_out.codes, held_out.codes[kept]):
                trained_parts = {part: getattr(report, part) for part in ("name", *_TRAINING_PARTS)}
                same, report = True, earlier.report.model_copy(update=trained_parts)
        rows = io.BytesIO()
        np.savez_compressed(rows, codes=held_out.codes[kept], targets=held_out.targets[kept], ensemble=build.digest)
        build.folder.write(build._design_files() | {HELD_OUT: rows.getvalue(), REPORT: report.to_json()})
        if not same:
            build.folder.remove(name for name in build.folder.names() if name not in TRAINING_FILES)
        build.record()
        return build

    def _design_files(self) -> dict[str, str | bytes]:
        heading = "The design as it was built. To change it, edit a copy and give that to `bitquorum run`."
        document = self.trained.model_dump(mode="json")
        text = json.dumps(document | {"checksum": _checksum(document)}, separators=(",", ":"))
        return {ENSEMBLE: text, DESIGN: design_file.to_toml(self.trained.design, heading)}

    @property
    def path(self) -> Path:
        return self.folder.path

    @property
    def design(self) -> Design:
        return self.trained.design

    def configure(self, changes: Mapping[str, Any]) -> None:
        """Change settings that need no new training."""
        design = design_file.changed(self.design, changes)
        if others := [key for key in changes if not key.startswith("fpga.")]:
            raise InputError(f"{others[0]} needs new training. Give it to `bitquorum run` or `bitquorum train`")
        if design != self.design:
            self.trained = self.trained.model_copy(update={"design": design})
            self.folder.write(self._design_files())
            self.record()

    @cached_property
    def held_out(self) -> HeldOut:
        try:
            with np.load(self.path / HELD_OUT, allow_pickle=False) as arrays:
                if str(arrays["ensemble"]) != self.digest:
                    raise _damaged(self.path, f"{HELD_OUT} and {ENSEMBLE} do not belong together")
                return HeldOut(arrays["codes"], arrays["targets"])
        except InputError:
            raise
        except (OSError, ValueError, KeyError, EOFError, BadZipFile, ZlibError):
            raise _damaged(self.path / HELD_OUT) from None

    def verilog_inputs(self) -> str:
        return digest(self.digest, self.design.fpga.top)

    def core_inputs(self) -> str:
        return digest(self.verilog_inputs(), self.folder.read(CORE))

    def synth_inputs(self) -> str:
        return digest(self.core_inputs(), float(self.design.fpga.clock_mhz), self.design.fpga.seed)

    def board_inputs(self) -> str:
        return digest(self.synth_inputs(), self.design.fpga.baud)

    def _saved_report(self) -> Report:
        try:
            return Report.model_validate_json((self.path / REPORT).read_bytes())
        except (OSError, ValidationError):
            raise _damaged(self.path / REPORT) from None

    def _current(self, report: Report) -> Report:
        stale: list[str] = []
        if not report.training or report.training.ensemble != self.digest:
            stale += _TRAINING_PARTS
        if report.verilog and report.verilog.inputs != self.verilog_inputs():
            stale.append("verilog")
        for name, part in (("cosim", report.cosim), ("packed", report.packed)):
            if part and part.inputs != self.core_inputs():
                stale.append(name)
        if not report.synthesis or report.synthesis.inputs != self.synth_inputs():
            stale += ["synthesis", "resources", "timing", "tools"]
        boards = {name: each for name, each in (report.boards or {}).items() if each.inputs == self.board_inputs()}
        return report.model_copy(update=dict.fromkeys(stale) | {"boards": boards or None})

    @property
    def report(self) -> Report:
        """Without the parts whose inputs have changed since their step ran."""
        return self._current(self._saved_report())

    def record(self, **parts: object) -> None:
        """Put parts into the report, and drop the parts and files that are no longer current."""
        saved = self._saved_report()
        report = self._current(saved.model_copy(update=parts))
        if report != saved:
            self.folder.write({REPORT: report.to_json()})
        bitstreams = {board.bitstream for board in (report.boards or {}).values()}
        stale = [name for name in self.folder.names() if name.endswith(".bit") and name not in bitstreams]
        self.folder.remove([*stale, *(() if report.verilog else VERILOG_FILES), *([PAGE] if report != saved else [])])

    @contextmanager
    def workspace(self, log_name: str) -> Iterator[tuple[Path, Path]]:
        """A temporary folder for a tool, and a log that comes into the build however the tool ends."""
        self.folder.claim([log_name])
        with process.scratch() as name:
            log = Path(name) / log_name
            log.touch()
            try:
                yield Path(name), log
            finally:
                self.folder.write({log_name: log.read_bytes()})


def _damaged(path: Path, why: str = "") -> InputError:
    return InputError(
        f"{path} is damaged{': ' + why if why else ' or missing'}. Run `bitquorum train` on the design again"
    )
