"""`core.json`: all that a user needs to drive the core from other hardware or firmware."""

from typing import Any

from bitquorum.circuit.buses import RegisterMap
from bitquorum.circuit.clocks import Clocks
from bitquorum.circuit.schema import MISSING, Input, Schema
from bitquorum.circuit.trained import Trained


def _rule(entry: Input, bits: int) -> dict[str, Any]:
    """Say how a value becomes what the core takes. A script that knows only another rule must fail on these keys."""
    if entry.port:
        word = entry.port.format
        return {"bits": word.bits, "signed": word.signed, "scale": word.scale, "limits": entry.port.limits}
    linear = {"low": entry.low, "high": entry.high} if entry.is_linear else {}
    return {"bits": bits, **linear, "edges": entry.edges(bits).tolist()}


def _input(schema: Schema, index: int, lsb: int) -> dict[str, Any]:
    entry = schema.inputs[index]
    described: dict[str, Any] = {"column": entry.column, "lsb": lsb, **_rule(entry, schema.bits)}
    described["fill"] = entry.fill
    if entry.pixels:
        described["pixels"] = entry.pixels
    if entry.category is not None:
        described["category"] = entry.category
    if entry.is_missing:
        described["is_missing"] = True
    described["unclipped"] = entry.unclipped(schema.bits)
    if schema.familiar:
        described["familiar"] = schema.familiar.extents[index].model_dump()
    return described


def _outputs(trained: Trained) -> dict[str, dict[str, float]]:
    outputs = {}
    for field in trained.ensemble.answer_word.fields:
        for place, lsb in field.elements():
            units = {} if field.name in ("ticks", "out_of_range") else trained.task.field_units(place.get("target", 0))
            name = "_".join([field.name, *(f"{axis[0]}{at}" for axis, at in place.items())])
            outputs[name] = {"lsb": lsb, "bits": field.bits} | units
    return outputs


def describe(trained: Trained) -> dict[str, Any]:
    """Return the document that goes into `core.json`."""
    ensemble, schema, clocks = trained.ensemble, trained.encoding, Clocks.of(trained.ensemble)
    description: dict[str, Any] = {
        "top": trained.design.fpga.top,
        "task": "classify" if schema.labels else "regress",  # A novelty detector answers with one of two classes.
        "input_bits": ensemble.row_word.bits,
        "output_bits": ensemble.answer_word.bits,
        "members": len(ensemble.members),
        "passes": ensemble.passes,
        "backpressure": ensemble.backpressure,
        "clocks": {
            "max_latency": clocks.max_latency,
            "latency_less_ticks": clocks.latency(0),
            "interval_less_ticks": clocks.interval(0),
            "rows_in_flight": clocks.depth,
        },
        "id": trained.interface,
        "weights": trained.fingerprint,
        "registers": RegisterMap.of(ensemble).byte_offsets(),
        "target": schema.target,
        "missing": MISSING if schema.missing is None else ("", *schema.missing),
        "inputs": [_input(schema, index, lsb) for index, lsb in enumerate(ensemble.input_lsbs)],
        "unread": sorted(set(range(ensemble.inputs)) - set(ensemble.inputs_read)),
        "outputs": _outputs(trained),
    }
    if not ensemble.backpressure:
        del description["registers"], description["clocks"]["rows_in_flight"]
    if path := ensemble.signal:
        description["signal"] = {"window": path.window, "stride": path.stride, "rate_hz": trained.design.signal.rate_hz}
    if ensemble.learns:
        description["learning"] = {
            each.name: {"lsb": each.lsb, "bits": each.bits} for each in ensemble.learning_fields.values()
        }
    if ensemble.circuit:
        description["circuit"] = ensemble.circuit
    if schema.familiar:
        description["familiar"] = schema.familiar.model_dump(exclude={"extents", "novel_distance"})
    if trained.novel_distance is not None:
        description["familiar"]["novel_distance"] = trained.novel_distance
    return description | trained.task.description()
