"""Answers to a user's rows, from the model, the simulated core or a board."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from bitquorum import progress
from bitquorum.circuit.answers import Answers
from bitquorum.circuit.trained import Trained
from bitquorum.circuit.words import Words
from bitquorum.data.encoding import Rows
from bitquorum.errors import CheckError
from bitquorum.flow.places import Place
from bitquorum.flow.store.build import Build
from bitquorum.model.ensemble import Model


def answered(build: Build, words: Words, place: Place | None = None) -> Iterator[Answers]:
    """Yield the answers that come from a place in batches. With no place, they are the model's."""
    ensemble = build.trained.ensemble
    if place is None:
        yield from Model(ensemble).batches(words)
        return
    with place.opened(build) as exchange:
        for start in range(0, len(words), place.batch_rows):
            yield ensemble.unpack_answers(exchange(ensemble.pack_rows(words[start : start + place.batch_rows])))


def checked(build: Build, words: Words, batches: Iterable[Answers]) -> Iterator[Answers]:
    """Pass answers on, and raise `CheckError` at the first that is not the model's in every bit."""
    ensemble = build.trained.ensemble
    model, word, start = Model(ensemble), ensemble.answer_word, 0
    for answers in batches:
        expected = ensemble.pack_answers(model.answer(words[start : start + len(answers)]))
        for row, (want, got) in enumerate(zip(expected, ensemble.pack_answers(answers), strict=True), start=start + 1):
            if want != got:
                raise CheckError(f"row {row} differs from the model: {'; '.join(word.differences(want, got)[:3])}")
        start += len(expected)
        yield answers
    progress.say(f"All {start:,} answers equal the model's")


def predictions(
    trained: Trained, rows: Rows, batches: Iterable[Answers], least_sure: int | None = None
) -> pd.DataFrame:
    """Return a line for each row, in order, or only the `least_sure` rows in that order, with their numbers."""
    frames, sureness, start = [], [], 0
    with progress.task(f"Answering {len(rows):,} rows", len(rows)) as advance:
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
    if least_sure is None:
        return frame
    frame.insert(0, "row", frame.index + 1)
    return frame.iloc[np.lexsort((np.concatenate(sureness), ~rows.unfamiliar))[:least_sure]]
