"""Which columns matter: the held-out score that the bit-exact model loses when one of them is shuffled."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from bitquorum import progress
from bitquorum.circuit.signal.windows import Windows
from bitquorum.circuit.trained import Trained
from bitquorum.circuit.words import Words
from bitquorum.data.encoding import Rows
from bitquorum.data.labelled import Labelled
from bitquorum.model.ensemble import Model
from bitquorum.train.tasks.trainers import TASKS

_MEMBER_TICKS, _LEAST_ROWS, _MOST_ROWS = 10_000_000, 100, 2000
"""All the shuffles together take about this many ticks of a member, within these bounds on the rows."""


def _score(trained: Trained, model: Model, words: Words | Windows, rows: Labelled) -> float:
    task, outcomes, start = trained.task, [], 0
    for answers in model.batches(words):
        own, start = rows.take(slice(start, start + len(answers))), start + len(answers)
        outcomes.append(TASKS[trained.encoding.task].facts(task, answers, answers, own)["outcome"])
    return task.sign * task.quality(float(np.concatenate(outcomes).mean()))


def _with_shuffled(words: Words, inputs: list[int], stretch: int) -> Words:
    """Shuffle some inputs together, in stretches of so many rows. Every column gets the same shuffle."""
    stretches = np.random.default_rng(0).permutation(-(-len(words) // stretch))
    order = (stretch * stretches[:, None] + np.arange(stretch)).ravel()
    shuffled = words.copy()
    shuffled[:, inputs] = words[:, inputs][order[order < len(words)]]
    return shuffled


def importance(trained: Trained, rows: Labelled) -> dict[str, float]:
    """Return the accuracy that is lost, or the RMSE that is gained, by column and from the greatest down.

    A signal's channel is shuffled in stretches of one window, so that each still looks like a recording.
    """
    ensemble, model, inputs = trained.ensemble, Model(trained.ensemble), defaultdict[str, list[int]](list)
    for number, entry in enumerate(trained.encoding.inputs):
        inputs[entry.column].append(number)
    read = {column: own for column, own in inputs.items() if set(own) & set(ensemble.inputs_read)}
    if isinstance(rows, Rows):
        count = np.clip(_MEMBER_TICKS // ((len(read) + 1) * ensemble.votes * ensemble.length), _LEAST_ROWS, _MOST_ROWS)
        rows = rows.take(np.random.default_rng(0).permutation(len(rows))[:count]).recoded(trained.encoding)
    words, lost = rows.words, dict.fromkeys(inputs, 0.0)
    words = words.trimmed() if isinstance(words, Windows) else words
    with progress.task("Shuffling each column", len(read)) as advance:
        whole = _score(trained, model, words, rows)
        for column, own in read.items():
            shuffled: Words | Windows
            if isinstance(words, Windows):
                shuffled = replace(words, samples=_with_shuffled(words.samples, own, trained.design.signal.window or 1))
            else:
                shuffled = _with_shuffled(words, own, 1)
            lost[column] = whole - _score(trained, model, shuffled, rows)
            advance()
    return dict(sorted(lost.items(), key=lambda item: -item[1]))
