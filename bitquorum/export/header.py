"""`core.h`: the constants with which firmware encodes rows and decodes answers, in integers alone."""

from dataclasses import dataclass
from math import floor, frexp, log, log2, log10
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bitquorum.circuit.buses import LOAD_LAST, Control, RegisterMap, Status
from bitquorum.circuit.schema import Extent, Schema
from bitquorum.circuit.task import Classification, Regression
from bitquorum.circuit.trained import Trained
from bitquorum.circuit.weights import WeightsLayout
from bitquorum.export.text import render
from bitquorum.settings.names import identifiers

_DISTANCE_BITS, _LINEAR_BITS, _LOG_BITS = 20, 20, 48
"""The bits after the point: of a distance from the training rows, of a value's digits, and of their logarithm."""
_DIGITS_PER_STEP = 6
"""A value on a linear scale has this many decimal places below the step from one score to the next."""
_DECADE = round(log2(10) * 2**_LOG_BITS)
_ROOTS = [round(2 ** (31 + 0.5**k)) for k in range(1, 29)]
_NO_EXTENT = Extent(least=-np.finfo(float).max, greatest=np.finfo(float).max, unit=1)


@dataclass(frozen=True)
class _Input:
    identifier: str
    name: str
    constants: tuple[object, ...]


@dataclass(frozen=True)
class _Target:
    identifier: str
    constants: tuple[int, ...]


def c_string(text: str) -> str:
    """Quote text so that it stays text in C. Even a question mark is escaped, since two can start a trigraph."""
    plain = (chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}" for byte in text.encode())
    return f'"{"".join(plain)}"'


def _ranks(values: ArrayLike) -> tuple[str, ...]:
    """Write doubles as the integers that count them in order, as the header explains."""
    doubles = np.asarray(values, np.float64)
    counts = np.abs(doubles).view(np.int64).tolist()
    return tuple(f"{-count if value < 0 else count:#x}" for value, count in zip(doubles, counts, strict=True))


def _inputs(schema: Schema) -> dict[str, Any]:
    inputs, names = [], schema.fields
    last_of_column = {entry.column: number for number, entry in enumerate(schema.inputs) if not entry.is_missing}
    for number, entry in enumerate(schema.inputs):
        extent = schema.familiar.extents[number] if schema.familiar else _NO_EXTENT
        fraction, exponent = frexp(extent.unit)
        constants = (
            *_ranks([entry.fill, *entry.unclipped(schema.bits), extent.least, extent.greatest]),
            round(2**_DISTANCE_BITS / fraction),
            exponent - _DISTANCE_BITS,
            int(entry.category is not None),
            int(last_of_column[entry.column] == number),
            int(entry.is_missing),
        )
        inputs.append(_Input(names[number].upper(), c_string(entry.name), constants))
    max_distance = round(schema.familiar.max_distance * 2**_DISTANCE_BITS) if schema.familiar else 0
    return {"inputs": inputs, "max_distance": max_distance}


def _encoding(trained: Trained) -> dict[str, Any]:
    """Return each input's format or, if the host makes codes, its edges."""
    schema, ensemble = trained.encoding, trained.ensemble
    if schema.takes_words:
        placed = zip(ensemble.input_lsbs, ensemble.formats, strict=True)
        return {"formats": [(lsb, each.fraction_bits, each.bits, int(each.signed)) for lsb, each in placed]}
    edges: dict[tuple[str, ...], int] = {}
    edges_of = [edges.setdefault(_ranks(entry.edges(schema.bits)), len(edges)) for entry in schema.inputs]
    return {"bits": schema.bits, "edges": list(edges), "edges_of": edges_of}


def _target(identifier: str, task: Regression, top_score: int) -> _Target:
    factor = task.factor or 0
    steps = task.scale, factor * task.floor, factor * task.scale
    blind = task.blind_band or (0, 0)
    if task.log:
        decimals = 0  # Each answer has its own.
        logs = np.log(np.add([*blind, 0], task.shift).clip(np.finfo(float).smallest_subnormal))
        fixed = [each / log(2) * 2**_LOG_BITS for each in (task.offset, *steps, *logs)]
    else:
        widest = max(abs(task.offset) + steps[1] + (steps[0] + steps[2]) * top_score, *map(abs, blind))
        most_digits = np.iinfo(np.int64).max >> _LINEAR_BITS + 1
        decimals = min(_DIGITS_PER_STEP - floor(log10(task.scale)), floor(log10(most_digits / widest)))
        fixed = [each * 10.0**decimals * 2**_LINEAR_BITS for each in (task.offset, *steps, *blind, 0)]
    flags = task.log, task.factor is not None, task.blind_band is not None
    return _Target(identifier.upper(), (*map(round, fixed), decimals, *map(int, flags)))


def _answers(trained: Trained) -> dict[str, Any]:
    task = trained.task
    if isinstance(task, Classification):
        return {"labels": dict(zip(map(str.upper, identifiers(task.labels)), map(c_string, task.labels), strict=True))}
    names, top_score = identifiers(trained.encoding.targets), trained.ensemble.scores.top
    targets = [_target(name, own, top_score) for name, own in zip(names, task.each, strict=True)]
    return {"targets": targets, "roots": _ROOTS, "linear_bits": _LINEAR_BITS, "log_bits": _LOG_BITS, "decade": _DECADE}


def header(trained: Trained) -> str:
    """Return the text of `core.h`. It depends on the core's interface, and not on its weights."""
    schema, ensemble = trained.encoding, trained.ensemble
    return render(
        "core.h",
        top=trained.design.fpga.top,
        task="classify" if schema.labels else "regress",
        takes="words" if schema.takes_words else "codes",
        columns=schema.cells,
        familiar=schema.familiar,
        novel_distance=trained.novel_distance and round(trained.novel_distance * 2**_DISTANCE_BITS),
        pixels=len(schema.pixels),
        blocks=[entry.pixels for entry in schema.inputs],
        distance_bits=_DISTANCE_BITS,
        interface=trained.interface,
        registers=RegisterMap.of(ensemble),
        flags={"STATUS": Status, "CONTROL": Control},
        fields={field.name: field for field in ensemble.answer_word.fields},
        learning=ensemble.learning_fields,
        votes=ensemble.votes,
        signal=ensemble.signal,
        weights=WeightsLayout.of(ensemble) if ensemble.is_reloadable else None,
        load_last=LOAD_LAST,
        **_inputs(schema),
        **_encoding(trained),
        **_answers(trained),
    )
