"""The training step."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bitquorum import progress
from bitquorum.data import Dataset, Rows, decode, encode, load_dataset
from bitquorum.errors import InputError
from bitquorum.flow.build import ENSEMBLE, TRAINING_FILES, VERILOG_FILES, Build, HeldOut, result_digest
from bitquorum.flow.folder import Folder
from bitquorum.spec import design_file
from bitquorum.spec.digest import code_digest, digest
from bitquorum.spec.report import Report, Training
from bitquorum.spec.settings import Design
from bitquorum.spec.trained import FORMAT, Trained
from bitquorum.synth.estimate import estimate
from bitquorum.train import evaluate, fit, plan


def training_inputs(design: Design, dataset: Dataset, *more: object) -> str:
    """A hash of the rows, the settings that training reads, and the code."""
    # The rows' own hash stands for the file, and for the settings that find the target in it.
    unread = ("fpga.", *design_file.FILES, "data.target", "data.task")
    settings = {key: value for key, value in design_file.values(design).items() if not key.startswith(unread)}
    return digest(settings, dataset.reading.digest, dataset.schema.digest(), code_digest(), *more)


def claim(out: Path, *more: str) -> None:
    """Refuse a folder that cannot take a new build, before any time is spent on it."""
    Folder(out).claim([*TRAINING_FILES, *VERILOG_FILES, *more])
    written = FORMAT
    with suppress(OSError, ValueError, KeyError, TypeError):
        written = int(json.loads((out / ENSEMBLE).read_bytes())["format"])
    if written > FORMAT:
        raise InputError(f"{out} holds a build from a newer bitquorum. Upgrade, or choose another folder with --out")


def up_to_date(out: Path, inputs: str, design: Design) -> Build | None:
    """The build in `out` if it is whole and was trained from `inputs`, with the design's other settings applied."""
    with suppress(InputError):
        build = Build.open(out)
        if (training := build.report.training) and training.inputs == inputs and build.held_out:
            build.configure({f"fpga.{key}": value for key, value in design.fpga})
            return build
    return None


def training_report(
    name: str, trained: Trained, dataset: Dataset, rows: fit.Split, inputs: str, notes: list[str]
) -> Report:
    scores = evaluate.held_out(trained, dataset.test)
    if not len(dataset.test):
        scores = evaluate.Scores(evaluate.held_out(trained, rows.validation).latency)
    return Report(
        name=name,
        data=dataset.reading,
        training=Training(inputs=inputs, ensemble=result_digest(trained), notes=tuple(notes)),
        validation=evaluate.validation(trained, rows.validation),
        estimate=estimate(trained.ensemble),
        **vars(scores),
    )


def held_out(dataset: Dataset) -> HeldOut:
    assert dataset.test.targets is not None
    return HeldOut(dataset.test.codes, dataset.test.targets)


def save(out: Path, trained: Trained, rows: HeldOut, report: Report) -> Build:
    """Write the build, with its data files named as seen from its own folder."""
    moved = trained.model_copy(update={"design": design_file.relative_to(trained.design, out)})
    return Build.create(out, moved, rows, report)


def fitted(name: str, design: Design, dataset: Dataset, weights: fit.Weights | None = None) -> tuple[Trained, Report]:
    """Train and score a design. `weights` come from another with the same `fit.learning_settings`."""
    resolved = plan.resolve(design, dataset.schema, len(dataset.train))
    rows = fit.split(resolved, dataset.train)
    trained, notes = fit.assemble(
        resolved, dataset.schema, weights or fit.learn(resolved, dataset.schema, rows.fitting), rows
    )
    notes = plan.notes(design, resolved) + notes
    return trained, training_report(name, trained, dataset, rows, training_inputs(design, dataset), notes)


def train(name: str, design: Design, out: Path) -> Build:
    """Train `design` into the folder `out`, unless that already holds the result."""
    claim(out)
    with progress.task("Reading the data"):
        dataset = load_dataset(design.data, design.seed)
    if build := up_to_date(out, training_inputs(design, dataset), design):
        progress.say("Training: up to date")
        return build
    trained, report = fitted(name, design, dataset)
    return save(out, trained, held_out(dataset), report)


def held_out_rows(build: Build) -> Rows:
    kept = build.held_out
    return replace(encode(decode(kept.codes, build.trained.table), build.trained.table), targets=kept.targets)


def training_rows(build: Build) -> Rows | None:
    """The rows that the build was trained on, if its data is still where and what it was."""
    with suppress(InputError):
        dataset, read = (
            load_dataset(design_file.seen_from(build.design, build.path).data, build.design.seed),
            build.report.data,
        )
        if read and read.digest == dataset.reading.digest and dataset.schema == build.trained.table:
            return dataset.train
    progress.say("The training data is gone or has changed, so half of the held-out rows stand in for it")
    return None
