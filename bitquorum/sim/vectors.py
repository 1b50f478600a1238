"""Test vectors for a bench that runs without the model: some rows, and the answers that the core must give."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.answers import Answers
from bitquorum.circuit.clocks import Clocks
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.spiking import memory
from bitquorum.circuit.words import Words
from bitquorum.model.ensemble import Model
from bitquorum.model.spiking.learning import answer_and_learn
from bitquorum.sim import stimulus
from bitquorum.sim.signal.stimulus import one_recording

_USUAL_ROWS, _LEARNED_ROWS = 12, 4
_USUAL_SAMPLES, _LEAST_WINDOWS = 1024, 2
_SEARCHED_TICKS, _LEAST_SEARCHED_ROWS = 4096, 512
"""Each tick of a row reads other entries of the tables, so longer streams need fewer rows to be searched."""
_READING_CLOCKS = 50_000
"""A memory is read whole if that takes no longer than this, which is a few minutes under Icarus."""


@dataclass(frozen=True)
class Vector:
    """The words of one row and of its answer."""

    row: bytes
    answer: bytes | None
    """Of a signal's samples, only those that end a window have one."""
    probed: list[bytes]
    """The scores of each pass, as the core's probe shows them."""


def _vectors(
    ensemble: Ensemble, rows: list[bytes], answers: Answers, read: NDArray[np.int64] | None = None
) -> list[Vector]:
    """Join rows to their answers, which also hold any parts of the memory that the rows `read`."""
    if read is None:
        packed = ensemble.pack_answers(answers)
    else:
        packed = ensemble.answer_word.pack(answers.by_name() | {"memory": read})
    probe = ensemble.probe_word
    probed = [probe.pack({"score": scores}) for scores in answers.score]
    return [Vector(*each) for each in zip(rows, packed, probed, strict=True)]


def _reads(ensemble: Ensemble, contents: NDArray[np.int64]) -> NDArray[np.intp]:
    """Choose among `memory.requests`: all of them, or else the LFSR and the part of each neuron with the most ones."""
    if len(contents) * Clocks.of(ensemble).max_busy <= _READING_CLOCKS:
        return np.arange(len(contents))
    neurons = memory.spiking_members(ensemble)[0].neurons
    ones = np.bitwise_count(contents[:-1]).min(axis=1).reshape(neurons, -1)
    return np.append(np.arange(neurons) * ones.shape[1] + ones.argmax(axis=1), len(contents) - 1)


def _learning_and_reading(ensemble: Ensemble, words: Words) -> list[Vector]:
    """Have spiking neurons learn the rows, and then read their memory. A neuron that never wins shows only there."""
    answers, after = answer_and_learn(ensemble, words)
    requests, contents = memory.requests(after), memory.contents(after)
    reads = _reads(after, contents)
    blank = Model(after).answer(np.zeros((len(reads), after.inputs), np.uint16))
    return [
        *_vectors(ensemble, ensemble.pack_rows(words, learn=1), answers),
        *_vectors(after, [requests[k] for k in reads], blank, contents[reads]),
    ]


def _of_recording(ensemble: Ensemble, held_out: Words, window: int, stride: int) -> list[Vector]:
    words = one_recording(ensemble, held_out, max(_LEAST_WINDOWS, (_USUAL_SAMPLES - window) // stride))
    rows = ensemble.pack_rows(words)
    found = [Vector(row, None, []) for row in rows]
    found[window - 1 :: stride] = _vectors(ensemble, rows[window - 1 :: stride], Model(ensemble).answer(words))
    return found


def vectors(ensemble: Ensemble, held_out: Words) -> list[Vector]:
    """Return a few held-out rows, made up with blends if they are too few, and then rows that show what those miss."""
    if ensemble.signal:
        return _of_recording(ensemble, held_out, ensemble.signal.window, ensemble.signal.stride)
    model, rng = Model(ensemble), np.random.default_rng(0)
    usual = np.concatenate([held_out, stimulus.blended_rows(ensemble, held_out, _USUAL_ROWS, rng)])[:_USUAL_ROWS]
    searched = max(_LEAST_SEARCHED_ROWS, _SEARCHED_TICKS // ensemble.length)
    tied = stimulus.tied_rows(model, held_out, 1, rng)
    covering = stimulus.covering_rows(ensemble, held_out, searched, rng)
    corners = stimulus.extreme_rows(ensemble), stimulus.threshold_rows(ensemble)
    words = np.concatenate([usual, *corners, stimulus.limit_rows(ensemble, _USUAL_ROWS, rng), tied, covering])
    answered = _vectors(ensemble, ensemble.pack_rows(words), model.answer(words))
    return answered + _learning_and_reading(ensemble, usual[:_LEARNED_ROWS]) if ensemble.learns else answered
