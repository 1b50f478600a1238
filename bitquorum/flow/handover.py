"""For users of other tools: a plain Verilog bench with its vectors, and a datasheet."""

from importlib.resources import files
from string import Template

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.flow.text import markdown_text, to_markdown
from bitquorum.model.ensemble import Model
from bitquorum.sim.stimulus import extreme_rows
from bitquorum.spec.clocks import Clocks
from bitquorum.spec.trained import Trained
from bitquorum.spec.words import answer_word, pack_rows, row_word

_VECTORS, _LISTED = 12, 16
_MEANINGS = {
    "class": "the winning class",
    "votes": "votes for it",
    "review": "set if the answer should be checked",
    "choice": "the class that each vote went to",
    "ticks": "ticks that each pass ran",
    "score": "each member's own count",
    "median": "the prediction",
    "p10": "10th percentile of the members",
    "p90": "90th percentile of the members",
    "min": "lowest member",
    "max": "highest member",
}


def _template(name: str) -> Template:
    return Template((files("bitquorum.flow") / "templates" / name).read_text(encoding="utf-8"))


def plain_bench(trained: Trained, held_out: NDArray[np.uint16]) -> dict[str, str]:
    """`bench.v`, and `vectors.hex` with the model's answers to some held-out rows and the extreme ones."""
    ensemble = trained.ensemble
    codes, word = np.concatenate([held_out[:_VECTORS], extreme_rows(ensemble)]), answer_word(ensemble)
    pairs = zip(pack_rows(ensemble, codes), word.pack(Model(ensemble).answer(codes)), strict=True)
    vectors = "".join(f"{row[::-1].hex()}_{answer[::-1].hex()}\n" for row, answer in pairs)
    bench = _template("bench.v").safe_substitute(
        TOP=trained.design.fpga.top,
        ROWS=len(codes),
        ROW_BITS=row_word(ensemble).bits,
        ANSWER_BITS=word.bits,
        LATENCY=Clocks.of(ensemble).latency(ensemble.passes * ensemble.length),
    )
    return {"bench.v": bench, "vectors.hex": vectors}


def _inputs(trained: Trained) -> str:
    bits, inputs = trained.table.bits, trained.table.inputs
    rows = [
        [
            f"{k * bits + bits - 1}:{k * bits}",
            each.name,
            f"{each.low:.9g}",
            f"{each.high:.9g}",
        ]
        for k, each in enumerate(inputs[:_LISTED])
    ]
    rest = f"\n`core.json` has these and the other {len(inputs) - _LISTED} inputs.\n" if len(inputs) > _LISTED else ""
    return to_markdown(pd.DataFrame(rows, columns=["Bits", "Column", "Low", "High"])) + rest


def _meaning(trained: Trained) -> str:
    if band := trained.band:
        return (
            f"A score s stands for {band.offset:.9g} + {band.scale:.9g} x s. In those units, the band reaches "
            f"{band.factor:.6g} x ({band.floor:.6g} + p90 - p10) to each side of the median."
        )
    return (
        "Classes: " + ", ".join(f"{k} is {markdown_text(label)}" for k, label in enumerate(trained.table.labels)) + "."
    )


def datasheet(trained: Trained) -> str:
    ensemble, clocks, word = trained.ensemble, Clocks.of(trained.ensemble), answer_word(trained.ensemble)
    fields = [
        [
            f"{field.lsb + field.width - 1}:{field.lsb}",
            field.name,
            field.bits,
            " x ".join(f"{axis} ({size})" for axis, size in field.axes),
            _MEANINGS[field.name],
        ]
        for field in word.fields
    ]
    return _template("datasheet.md").substitute(
        TOP=trained.design.fpga.top,
        ROW_BITS=row_word(ensemble).bits,
        ANSWER_BITS=word.bits,
        TOP_CODE=2**ensemble.bits - 1,
        INPUTS=_inputs(trained),
        FIELDS=to_markdown(pd.DataFrame(fields, columns=["Bits", "Field", "Width", "One for each", "Meaning"])),
        MEANING=_meaning(trained),
        TICKS=("at most " if ensemble.early_stop else "") + str(ensemble.passes * ensemble.length),
        LATENCY=clocks.latency(0),
        INTERVAL=clocks.interval(0),
        DEPTH=clocks.depth,
    )
