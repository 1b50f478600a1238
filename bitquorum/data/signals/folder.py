"""A folder of recordings. Its subfolders, or Edge Impulse's `info.labels`, give their classes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, ValidationError

from bitquorum.circuit.schema import Schema
from bitquorum.data.files.formats import table_from_arrays
from bitquorum.data.files.reader import read_bytes
from bitquorum.data.signals.formats import read_file
from bitquorum.data.signals.source import Beside, Source, joined
from bitquorum.data.wording import counted, listing
from bitquorum.errors import InputError
from bitquorum.settings import limits
from bitquorum.settings.data import DataSettings

_TRAINING, _TEST = {"train", "training", "val", "valid", "validation"}, {"test", "testing"}
_LABELS = "info.labels"
_NOT_RECORDINGS = {".md", ".rst", ".pdf", ".png", ".jpg", ".jpeg", ".svg", ".html", ".py", ".ipynb", ".toml", ".yaml"}
_HOUSEKEEPING = ".", "__macosx", "~$", "thumbs.db", "desktop.ini", _LABELS


class _Stretch(BaseModel):
    label: str
    first: int = Field(alias="startIndex", ge=0)
    last: int = Field(alias="endIndex", ge=0)


class _Label(BaseModel):
    label: str | None = None
    labels: list[_Stretch] = []


class _Entry(BaseModel):
    path: str
    label: _Label = _Label()


class _Info(BaseModel):
    files: list[_Entry]


class Files(NamedTuple):
    """The recordings of a folder, by the folder that their classes lie in."""

    training: list[tuple[Path, Path]]
    test: list[tuple[Path, Path]]
    skipped: list[str]


def _files_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if not path.name.lower().startswith(_HOUSEKEEPING) and path.resolve() not in above:
            yield from _files_under(path, (*above, folder.resolve())) if path.is_dir() else [path]


def files_in(folder: Path) -> Files:
    """List a folder's files. Those under `test` are held out, if there is a `train` beside it."""
    found, paths = Files([], [], []), list(_files_under(folder))
    limits.FILES.check(folder.name, len(paths))
    is_split = any(path.is_dir() and path.name.lower() in _TRAINING for path in folder.iterdir())
    for path in paths:
        top = path.relative_to(folder).parts[0]
        if path.suffix.lower() in _NOT_RECORDINGS or path.stem.lower() in ("readme", "license", "licence"):
            found.skipped.append(path.relative_to(folder).as_posix())
        elif is_split and top.lower() in _TRAINING | _TEST:
            (found.test if top.lower() in _TEST else found.training).append((folder / top, path))
        else:
            found.training.append((folder, path))
    # What lies beside the classes' folders, such as a list of the files, has no class and may be no recording.
    if any(path.parent != base or base != folder for base, path in found.training):
        found.skipped.extend(path.name for _, path in found.training if path.parent == folder)
        found.training[:] = [(base, path) for base, path in found.training if path.parent != folder]
    if not found.training:
        raise InputError(f"{folder} holds no recordings. Give it a subfolder of CSV or WAV files for each class.")
    return found


def _listed_labels(folders: set[Path]) -> dict[Path, _Label]:
    labels: dict[Path, _Label] = {}
    for path in (folder / _LABELS for folder in sorted(folders)):
        try:
            entries = _Info.model_validate_json(read_bytes(str(path), path)).files if path.is_file() else []
        except ValidationError as error:
            raise InputError(f"{path} is damaged: {error.errors()[0]['msg']}.") from None
        labels |= {path.parent / entry.path: entry.label for entry in entries}
    return labels


def _stretches(label: _Label, length: int) -> Iterator[tuple[str | None, int]]:
    """Yield the labels of a recording in turn, each with its samples."""
    done = 0
    for each in sorted(label.labels, key=lambda each: each.first):
        first, stop = (max(done, min(length, place)) for place in (each.first, each.last + 1))
        yield from [(None, first - done), (each.label, max(0, stop - first))]
        done = max(first, stop)
    yield label.label, length - done


def _label_of(base: Path, path: Path) -> _Label:
    if path.parent != base:
        return _Label(label=path.relative_to(base).parts[0])
    # Edge Impulse names a file after its label, as in wave.3f9a.json.
    return _Label(label=path.name.partition(".")[0] if path.suffix == ".json" and "." in path.stem else None)


def read_folder(
    folder: Path, files: list[tuple[Path, Path]], settings: DataSettings, schema: Schema | None = None
) -> Source:
    """Read some of the files that `files_in` has found in a folder."""
    read, values = list[Source](), 0
    for _, path in files:
        read.append(read_file(path, path.relative_to(folder).as_posix(), settings, None, schema))
        if read[-1].are_recordings:
            raise InputError(f"{path} holds several recordings. Give it by itself, and not in a folder.")
        values += len(read[-1].table.cells[0]) * len(read[-1].table.cells)
        limits.SAMPLES.check(folder.name, values)
    source, listed = joined(folder.name, read), _listed_labels({up for base, _ in files for up in (base, base.parent)})
    labels = (listed.get(path) or _label_of(base, path) for base, path in files)
    pairs = zip(labels, np.diff(source.starts).tolist(), strict=True)
    stretches = pd.DataFrame([each for pair in pairs for each in _stretches(*pair)], columns=["label", "length"])
    if stretches["label"].isna().all():
        return source
    table = table_from_arrays(stretches[["label"]], name=f"The labels of {folder.name}")
    return replace(source, targets=Beside(table, stretches["length"].to_numpy()))


def skipped_note(files: Files) -> list[str]:
    """Say which files were not read."""
    what = f"{counted(len(files.skipped), 'file')} that cannot be a recording of any class"
    return [f"Passed over {what}: {listing(files.skipped, most=4)}."] if files.skipped else []
