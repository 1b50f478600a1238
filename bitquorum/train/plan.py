"""Fills in the settings that a design leaves open, and refuses designs that cannot work."""

from math import ceil, sqrt
from typing import Any

from bitquorum.errors import InputError
from bitquorum.spec import design_file, limits
from bitquorum.spec.data import USUAL_HEADROOM
from bitquorum.spec.report import CHIP, CHIP_LUTS
from bitquorum.spec.schema import Schema
from bitquorum.spec.settings import Design, FanIn, per_layer
from bitquorum.train.sources import drawable_rate

_MOST_VALIDATION_ROWS = 5000


def _lanes_for(fan_in: int, strong: bool) -> int:
    """Enough for an average weight of a quarter. A regression's inputs leave headroom, so its neurons need more."""
    return min(limits.LANES, max(2, ceil(fan_in / 4) + 1, strong * min(7, 2 + fan_in)))


def _sizes(design: Design, schema: Schema, hidden: tuple[int, ...]) -> tuple[FanIn | tuple[FanIn, ...], list[int], int]:
    """Each layer's fan-in and lanes, and roughly the LUTs of all members."""
    network, regress = design.network, schema.task == "regress"
    usual: tuple[FanIn, ...] = (12 if len(schema.inputs) <= 100 else 24,) * len(hidden) + (52 if regress else 24,)
    if network.wiring == "random":
        usual = (3 if len(schema.inputs) <= 2 else 8,) * len(hidden) + (16 if len(schema.inputs) > 2 else 6,)
    fan_in = network.fan_in or usual
    widths = [len(schema.inputs), *hidden]
    available = [sum(widths)] * len(widths) if network.wiring == "random" else widths
    kept = list(map(min, per_layer(fan_in, available), available))
    lanes = per_layer(network.lanes or tuple(_lanes_for(each, regress) for each in kept), kept)
    neurons = [*hidden, len(schema.labels) or 1]
    member = sum(count * (each + 2 * lane + 12) for count, each, lane in zip(neurons, kept, lanes, strict=True))
    encoders = min(widths[0], neurons[0] * kept[0]) * schema.bits * 0.7
    return fan_in, lanes, round(design.ensemble.members * (member + encoders + 100))


def _hidden(design: Design, schema: Schema) -> tuple[int, ...]:
    """One layer, as wide as the task is likely to need and the chip has room for."""
    if design.network.hidden is not None:
        return design.network.hidden
    width = 32 if len(schema.inputs) * (len(schema.labels) or 16) <= 64 else 64 if len(schema.inputs) <= 100 else 128
    design = design_file.changed(design, {"network.hidden": [width]})  # Refuses lists meant for more layers.
    while width > 4 and _sizes(design, schema, (width,))[2] > 0.6 * CHIP_LUTS:
        width = width * 3 // 4
    return (width,)


def _validation(design: Design, regress: bool, rows: int) -> float:
    """A tenth for classes and more for a band, or the rows that the calibration's setting needs."""
    usual = min(0.15 if regress else 0.1, _MOST_VALIDATION_ROWS / rows)
    if regress:
        # There is no band with fewer than the first count, so a tiny table gives up as much as half.
        least = 1 / (1 - design.ensemble.coverage)
        wanted = max(min(0.5, (least - 1) / rows), min(0.25, (2 * least + 1) / rows))
    else:
        wanted = (1 / (design.stream.early_stop or 1) + 1) / rows
        wanted = wanted if wanted <= 0.25 else usual
    return ceil(1e4 * max(usual, wanted)) / 1e4


def _refuse_misfits(design: Design, regress: bool) -> None:
    ensemble, stream = design.ensemble, design.stream
    for_classes = {
        "ensemble.combine": ensemble.combine is not None,
        "ensemble.review_range": ensemble.review_range is not None,
        "stream.early_stop": stream.early_stop > 0,
    }
    for key, is_set in for_classes.items():
        if regress and is_set:
            raise InputError(
                f'{key} is for classes, and this is a regression. Remove it, or set data.task = "classify"'
            )
    if ensemble.review_range is not None and stream.early_stop and ensemble.passes > 1:
        raise InputError(
            "ensemble.review_range compares scores, but with stream.early_stop each pass has its own length. "
            "Remove one of them, or set ensemble.passes = 1"
        )


def resolve(design: Design, schema: Schema, rows: int) -> Design:
    """The design with every open setting chosen, for a table of this schema and this many training rows."""
    regress, inputs, network = schema.task == "regress", len(schema.inputs), design.network
    _refuse_misfits(design, regress)
    hidden = _hidden(design, schema)
    fan_in, lanes, luts = _sizes(design, schema, hidden)
    # Training may zero many of the weights, so only a design several times too large is certain not to fit.
    if luts > 5 * CHIP_LUTS:
        raise InputError(
            f"this design needs roughly {luts:,} LUTs (an estimate), and the {CHIP} has {CHIP_LUTS:,}. "
            "Lower ensemble.members, network.hidden or network.fan_in"
        )
    length = design.stream.length or (4096 if regress else 256)
    scores = design.ensemble.members * design.ensemble.passes * (len(schema.labels) or 1)
    if (bits := scores * (lanes[-1] * length).bit_length()) > limits.ANSWER_BITS:
        raise InputError(
            f"an answer would hold {bits:,} bits of scores, and the limit is {limits.ANSWER_BITS:,}. "
            "Lower ensemble.passes or ensemble.members"
        )
    widest = max(lanes[:-1], default=1)
    chosen: dict[str, Any] = {
        "data.target": schema.target,
        "data.headroom": USUAL_HEADROOM[schema.task],
        "network.phases": 64 if regress else 16,
        # The state must hold the count's swing from tick to tick, which grows with the lanes.
        "network.state_bits": (6 if regress else 3) + (widest > 3) + (widest > 10),
        "ensemble.combine": None if regress else "vote",
        "train.steps": max(200, min(12_000, 50 * rows) if regress else min(3000, 25 * rows), min(20_000, rows)),
        "train.margin": None if regress else 1.7 if design.stream.early_stop else 1,
        # Few rows with many inputs need the most smoothing, and have the redundancy to bear it.
        "train.input_noise": round(min(0.6, 0.42 * inputs / sqrt(rows)) * (0.25 if regress else 1), 2),
        "train.validation": _validation(design, regress, rows),
    }
    settled = {
        "data.task": schema.task,
        "data.bits": schema.bits,
        "network.hidden": hidden,
        "network.fan_in": fan_in,
        "network.lanes": lanes,
        "network.dropout": drawable_rate(network.dropout),
        "stream.length": length,
    }
    return design_file.changed(design, chosen | design_file.values(design) | settled)


def notes(design: Design, resolved: Design) -> list[str]:
    """Where the resolved design is not quite what was asked for."""
    asked, rate, found = design.network.dropout, resolved.network.dropout, []
    if asked != rate:
        found.append(f"network.dropout = {asked:g} is rounded to {rate:g}: the hardware draws sixteenths")
    if rate and design.ensemble.passes == 1:
        found.append("With one pass, each member always draws the same dropout mask. Raise ensemble.passes")
    return found
