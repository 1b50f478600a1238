"""Checks a core behind a bus against the model."""

import numpy as np

from bitquorum.circuit.buses import Bus, RegisterMap
from bitquorum.circuit.clocks import Clocks
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.trained import Trained
from bitquorum.circuit.weights import weights_file
from bitquorum.circuit.words import Words
from bitquorum.model.ensemble import Model
from bitquorum.sim import stimulus
from bitquorum.sim.buses.script import BusScript, BusTrace
from bitquorum.sim.cosim import hex_rows, wrong_answers
from bitquorum.sim.runner import Simulation
from bitquorum.sim.script import SCRIPT, TRACE
from bitquorum.sim.signal.stimulus import one_recording

_CLOCKS_PER_BYTE = 20
"""No master takes longer than this over a byte, even when it stalls and reads back."""


def check(
    simulation: Simulation,
    trained: Trained,
    bus: Bus,
    words: Words,
    samples: int,
    new: Ensemble | None = None,
) -> tuple[int, list[str]]:
    """Send `samples` of the held-out `words`, made up with blends, and the extreme rows.

    Return the number of answers, and a line for each that is wrong or missing. The weights of any `new`
    ensemble are loaded first.
    """
    ensemble, clocks, weights = new or trained.ensemble, Clocks.of(trained.ensemble), weights_file(new) if new else b""
    word, path = ensemble.answer_word, ensemble.signal
    if path:
        rows = one_recording(ensemble, words, samples)
    else:
        blends = stimulus.blended_rows(ensemble, words, max(0, samples - len(words)), np.random.default_rng(0))
        rows = np.concatenate([words[:samples], blends, stimulus.extreme_rows(ensemble)])
    window, stride = (path.window, path.stride) if path else (1, 1)
    moving = _CLOCKS_PER_BYTE * ((window + 1 + clocks.depth * stride) * (ensemble.row_word.size + 16) + word.size)
    script = BusScript(
        bus=bus,
        rows=hex_rows(ensemble, rows),
        window=window,
        stride=stride,
        row_bytes=ensemble.row_word.size,
        answer_bytes=word.size,
        registers=RegisterMap.of(ensemble),
        interface=trained.interface,
        fingerprint=trained.fingerprint,
        patience=clocks.max_wait + moving,
        weights=weights.hex(),
        new_fingerprint=ensemble.fingerprint,
    )
    (simulation.folder / SCRIPT).write_text(script.model_dump_json(), encoding="utf-8")
    simulation.run("bitquorum.sim.buses.bench")
    trace = BusTrace.model_validate_json((simulation.folder / TRACE).read_bytes())

    mismatches = list(wrong_answers(word, ensemble.pack_answers(Model(ensemble).answer(rows)), trace.answers))
    if trace.fault:
        mismatches.append(f"after {len(trace.answers)} answers: {trace.fault}")
    return len(trace.answers), mismatches
