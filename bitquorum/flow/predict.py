"""Answers to a user's rows, from the model, the simulated core or a board."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bitquorum import progress
from bitquorum.circuit.answers import Answers
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.signal.windows import Windows
from bitquorum.circuit.trained import Trained
from bitquorum.circuit.words import Words
from bitquorum.data.encoding import Rows
from bitquorum.data.signals.encoding import NewWindows, new_windows, read_source
from bitquorum.data.wording import counted, listing
from bitquorum.errors import CheckError, InputError
from bitquorum.flow.store.build import Build
from bitquorum.model.ensemble import Model
from bitquorum.settings.design import Design

if TYPE_CHECKING:  # The model needs neither Amaranth nor a simulator, which are slow to import.
    from bitquorum.flow.places import Place

_SAMPLES_PER_ROW = 16


def _batches(ensemble: Ensemble, words: Words | Windows, size: int) -> Iterator[Sequence[Any]]:
    """Pack about `size` rows at a time. A signal's come as whole recordings, up to the end of their last windows."""
    if not isinstance(words, Windows):
        yield from (ensemble.pack_rows(words[start : start + size]) for start in range(0, len(words), size))
        return
    windows, batch = words.trimmed(), []
    for number in range(len(windows.starts) - 1):
        batch.append(ensemble.pack_rows(windows.recording(number)))
        if sum(map(len, batch)) >= _SAMPLES_PER_ROW * size:
            yield batch
            batch = []
    yield batch


def answered(build: Build, words: Words | Windows, place: "Place | None" = None) -> Iterator[Answers]:
    """Yield the answers that come from a place in batches. With no place, they are the model's."""
    ensemble = build.trained.ensemble
    if place is None:
        yield from Model(ensemble).batches(words)
        return
    with place.opened(build) as exchange:
        yield from (ensemble.unpack_answers(exchange(each)) for each in _batches(ensemble, words, place.batch_rows))


def checked(build: Build, words: Words | Windows, batches: Iterable[Answers]) -> Iterator[Answers]:
    """Pass answers on, and raise `CheckError` at the first that is not the model's in every bit."""
    ensemble = build.trained.ensemble
    model, word, start = Model(ensemble), ensemble.answer_word, 0
    for answers in batches:
        expected = ensemble.pack_answers(model.answer(words[start : start + len(answers)]))
        for row, (want, got) in enumerate(zip(expected, ensemble.pack_answers(answers), strict=True), start=start + 1):
            if want != got:
                raise CheckError(
                    f"{build.trained.unit} {row} differs from the model: {'; '.join(word.differences(want, got)[:3])}"
                )
        start += len(expected)
        yield answers
    progress.say(f"All {start:,} answers equal the model's")


def read_windows(trained: Trained, path: Path, design: Design) -> NewWindows:
    """Read recordings for `predict`, and say which are too short to be answered."""
    schema = trained.encoding.replaced(decimal=design.data.decimal or trained.encoding.decimal)
    source = read_source(path, design.data, design.signal.window, schema)
    rows = new_windows(source, design, schema)
    short = [rows.names[k] for k in np.setdiff1d(np.arange(len(rows.names)), rows.words.recordings)]
    if not len(rows):
        raise InputError(
            f"{source.table.name} has no recording as long as the window, {design.signal.window:,} samples"
        )
    if short:
        progress.say(
            f"No answer for {counted(len(short), 'recording')} shorter than the window: {listing(short, most=4)}"
        )
    return rows


def predictions(
    trained: Trained, rows: Rows | NewWindows, batches: Iterable[Answers], least_sure: int | None = None
) -> pd.DataFrame:
    """Return a line for each row, in order, or only the `least_sure` rows in that order, with their numbers."""
    frames, sureness, start = [], [], 0
    with progress.task(f"Answering {len(rows):,} {trained.unit}s", len(rows)) as advance:
        # The scores are dropped batch by batch, since they are many times the size of these columns.
        for answers in batches:
            unfamiliar = rows.unfamiliar[start : start + len(answers)]
            frames.append(pd.DataFrame(trained.task.columns(trained.ensemble.as_sent(answers), unfamiliar)))
            start += len(answers)
            sureness.append(answers.sureness())
            advance(len(frames[-1]))
    frame = pd.concat(frames, ignore_index=True).assign(out_of_range=rows.out_of_range.astype(np.int8))
    if "novel" in frame:
        frame.loc[rows.far, "novel"] = 1
        if trained.encoding.task == "novelty":
            frame.loc[rows.far, "prediction"] = "novel"
    if isinstance(rows, NewWindows):
        frame = frame.assign(recording=np.array(rows.names, object)[rows.words.recordings], end=rows.words.ends)
    if least_sure is None:
        return frame
    frame.insert(0, "row", frame.index + 1)
    return frame.iloc[np.lexsort((np.concatenate(sureness), ~rows.unfamiliar))[:least_sure]]
