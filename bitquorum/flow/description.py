"""`core.json`: all that a user needs to drive the core from other hardware or firmware."""

from typing import Any

from bitquorum.spec.clocks import Clocks
from bitquorum.spec.schema import MISSING
from bitquorum.spec.trained import Trained


def _outputs(trained: Trained) -> dict[str, dict[str, float]]:
    outputs = {}
    for field in trained.ensemble.answer_word.fields:
        units = {} if field.name == "ticks" else trained.task.field_units()
        for place, lsb in field.elements():
            name = "_".join([field.name, *(f"{axis[0]}{at}" for axis, at in place.items())])
            outputs[name] = {"lsb": lsb, "bits": field.bits} | units
    return outputs


def describe(trained: Trained) -> dict[str, Any]:
    """Return the document that goes into `core.json`."""
    ensemble, table, clocks = trained.ensemble, trained.table, Clocks.of(trained.ensemble)
    inputs = [
        {"column": each.column, "lsb": k * table.bits, "bits": table.bits} | each.model_dump(exclude_none=True)
        for k, each in enumerate(table.inputs)
    ]
    description = {
        "top": trained.design.fpga.top,
        "task": table.task,
        "input_bits": ensemble.row_word.bits,
        "output_bits": ensemble.answer_word.bits,
        "members": len(ensemble.members),
        "passes": ensemble.passes,
        "clocks": {
            "max_latency": clocks.max_latency,
            "latency_less_ticks": clocks.latency(0),
            "interval_less_ticks": clocks.interval(0),
            "rows_in_flight": clocks.depth,
        },
        "target": table.target,
        "missing": MISSING if table.missing is None else ("", *table.missing),
        "inputs": inputs,
        "outputs": _outputs(trained),
    }
    return description | trained.task.description()
