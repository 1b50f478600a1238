"""`core.json`: all that a user needs to drive the core from other hardware or firmware."""

from typing import Any

from bitquorum.spec.clocks import Clocks
from bitquorum.spec.schema import MISSING
from bitquorum.spec.trained import Trained
from bitquorum.spec.words import answer_word, row_word


def _outputs(trained: Trained) -> dict[str, dict[str, float]]:
    outputs = {}
    for field in answer_word(trained.ensemble).fields:
        units = trained.band.model_dump(include={"scale", "offset"}) if trained.band and field.name != "ticks" else {}
        for place, lsb in field.elements():
            name = "_".join([field.name, *(f"{axis[0]}{at}" for axis, at in place.items())])
            outputs[name] = {"lsb": lsb, "bits": field.bits} | units
    return outputs


def describe(trained: Trained) -> dict[str, Any]:
    ensemble, table, clocks = trained.ensemble, trained.table, Clocks.of(trained.ensemble)
    inputs = [
        {"column": each.column, "lsb": k * table.bits, "bits": table.bits} | each.model_dump(exclude_none=True)
        for k, each in enumerate(table.inputs)
    ]
    description = {
        "top": trained.design.fpga.top,
        "task": table.task,
        "input_bits": row_word(ensemble).bits,
        "output_bits": answer_word(ensemble).bits,
        "members": len(ensemble.members),
        "passes": ensemble.passes,
        "clocks": {
            "max_latency": clocks.latency(ensemble.passes * ensemble.length),
            "latency_less_ticks": clocks.latency(0),
            "interval_less_ticks": clocks.interval(0),
            "rows_in_flight": clocks.depth,
        },
        "target": table.target,
        "missing": MISSING if table.missing is None else ("", *table.missing),
        "inputs": inputs,
        "outputs": _outputs(trained),
    }
    if trained.band:
        band = trained.band.model_dump(include={"floor", "factor"})
        return description | {"band": band | {"coverage": trained.design.ensemble.coverage}}
    return description | {"labels": table.labels}
