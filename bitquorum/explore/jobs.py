"""What a worker does. Everything goes in and out by value, so a worker needs none of the sweep's files."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from bitquorum import process
from bitquorum.circuit.trained import Trained
from bitquorum.errors import CheckError, ToolError
from bitquorum.flow.dataset import AnyDataset
from bitquorum.flow.store.build import Build
from bitquorum.flow.store.folder import Folder
from bitquorum.flow.store.report import Report
from bitquorum.flow.synth import synth
from bitquorum.flow.train import fitted
from bitquorum.record import code_digest
from bitquorum.settings.design import Design
from bitquorum.train.fit import SharedWeights


def same_code(digest: str, job: Callable[..., Any], *arguments: Any) -> Any:
    """Run a job, unless this worker has other code than the sweep and so might give other results."""
    if digest != code_digest():
        raise ToolError("a worker has another version of bitquorum. Install the same one everywhere")
    return job(*arguments)


def train(
    name: str, design: Design, dataset: AnyDataset, weights: SharedWeights
) -> tuple[Trained, Report, SharedWeights]:
    """Train and score a design. The weights come back with any that this design added, for others to use."""
    return *fitted(name, design, dataset, shared=weights), weights


def in_copy(step: Callable[[Build], object], files: dict[str, bytes]) -> dict[str, bytes]:
    """Run a step on a build, given and returned as its files."""
    with process.scratch() as name:
        (folder := Folder(Path(name))).write(files)
        step(Build.open(folder.path))
        return folder.contents()


def route(build: Build) -> None:
    """Synthesise a build. A failed check is in its report."""
    with suppress(CheckError):
        synth(build)
