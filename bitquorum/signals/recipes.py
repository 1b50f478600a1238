"""The choices that make one core for a signal, and those of them that a design leaves open."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, log
from typing import Any

from bitquorum.circuit.schema import Schema
from bitquorum.errors import InputError
from bitquorum.fpga.families import DEVICES
from bitquorum.settings import design_file, limits
from bitquorum.settings.applicability import NEUTRAL
from bitquorum.settings.design import Design
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.settings.signal import FRAMED, LEAST_FRAME, Filters

USUAL_MEMBERS, USUAL_NOISE, USUAL_STEPS = 3, 0.1, 1280
_USUAL_FRAMES, _LEAST_FRAMED, _LONGEST_HAAR = 20, 32, 256
_LEVELS: dict[Filters, float] = {"smoothers": 3.5, "haar": 0, "packets": 0, "resonators": 5}
"""A filter with feedback cannot be pipelined, and so needs time for this many LUTs in a clock."""


@dataclass(frozen=True)
class Recipe:
    """A front end, and the members on it."""

    filters: Filters
    frame: int
    coarser: int
    noise: float
    members: int
    tables: int
    """The tables of each output of each member."""

    def settings(self, outputs: int) -> dict[str, Any]:
        """Return the settings that give this recipe."""
        return {
            "signal.filters": self.filters,
            **({"signal.frame": self.frame} if self.frame > 1 else {}),
            "signal.coarser": self.coarser,
            "train.input_noise": self.noise,
            "ensemble.members": self.members,
            "network.hidden": [self.tables * outputs],
        }


def least_loss_factor(noise: float) -> int:
    """The loss that more than the usual noise adds is of our own making. So a larger loss is then not worth cells."""
    return 4 if noise > USUAL_NOISE else 1


def given_tables(design: Design, schema: Schema) -> int | None:
    """Return the tables of each output, if the design gives them."""
    return ceil(design.network.hidden[0] / schema.outputs) if design.network.hidden else None


def resolved(design: Design, schema: Schema, recipe: Recipe) -> ResolvedDesign:
    """Give every open setting its value. The design has its window and its stride."""
    usual: dict[str, Any] = {"train.steps": USUAL_STEPS, "train.validation": 0.3 if schema.task == "novelty" else 0.15}
    usual |= {"data.headroom": 0, "network.neuron": "table", "network.fan_in": [4]}
    usual |= {
        key: NEUTRAL[key] for key in ("data.encode", "data.bits", "stream.length", "stream.source", "train.margin")
    }
    if schema.labels:
        usual |= {"ensemble.combine": "average", "ensemble.review_share": 0.05}
    settled = {"data.task": schema.task, "data.target": schema.target_setting, "network.fan_in": [4]}
    values = usual | design_file.given(design) | recipe.settings(schema.outputs) | settled
    return ResolvedDesign.from_design(design_file.from_values(values))


def frames_for(design: Design) -> list[int]:
    """List the frames that a design allows, from the one nearest to the usual share of its window."""
    window, stride = design.signal.window or 1, design.signal.stride or 1
    dividing = [each for each in range(LEAST_FRAME, stride + 1) if stride % each == 0]
    return (
        [design.signal.frame]
        if design.signal.frame
        else sorted(dividing, key=lambda each: abs(log(each * _USUAL_FRAMES / window)))
    )


def _allowed(design: Design) -> Iterator[tuple[Filters, int]]:
    signal, frames, window = design.signal, frames_for(design), design.signal.window or 1
    levels = DEVICES[design.fpga.part].costs.levels_in(1000 / design.fpga.clock_mhz)
    for filters, needed in _LEVELS.items():
        if filters in FRAMED:
            suits = bool(signal.frame) or window >= _LEAST_FRAMED
        else:
            suits = not signal.frame and (filters != "haar" or window <= _LONGEST_HAAR or levels < _LEVELS["smoothers"])
        is_wanted = filters == signal.filters if signal.filters else suits and levels >= needed
        for frame in (frames[:1] if filters in FRAMED else [1]) if is_wanted else ():
            if window // frame <= limits.LENGTH:
                yield filters, frame


def front_ends(design: Design) -> list[tuple[Filters, int]]:
    """List the filters that are worth a trial, each with its usual frame."""
    if allowed := list(_allowed(design)):
        return allowed
    raise InputError(
        f"this signal needs frames, since it has resonators or packets, or a window of more than {limits.LENGTH:,} "
        f"samples. Give a signal.stride that some frame of {LEAST_FRAME} samples or more divides"
    )
