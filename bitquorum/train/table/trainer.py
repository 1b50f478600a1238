"""Table neurons as a kind that training can use, with their default settings and the sizes that are worth trying."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import log2, sqrt

import numpy as np

from bitquorum import progress
from bitquorum.circuit.kinds import AnyMember
from bitquorum.circuit.schema import Schema
from bitquorum.circuit.source import Source
from bitquorum.circuit.table.member import TableMember
from bitquorum.circuit.task import Units
from bitquorum.circuit.words import Codes
from bitquorum.data.encoding import Rows
from bitquorum.errors import InputError
from bitquorum.settings import design_file, limits
from bitquorum.settings.applicability import is_taught
from bitquorum.settings.design import Design
from bitquorum.settings.network import TableNetwork
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.threads import side_by_side
from bitquorum.train.kind import Candidates, Changes, FinishedWeights, KindTrainer, Lesson
from bitquorum.train.table.axes import axes_of
from bitquorum.train.table.comparators import graded_inputs, member_sources
from bitquorum.train.table.coordinate import annealing
from bitquorum.train.table.descent import member_bytes, train_member
from bitquorum.train.table.layers import GROUP
from bitquorum.train.table.network import Network, Recipe
from bitquorum.train.table.tree import train_tree

_USUAL_LENGTH = 16
_LESS_NOISE = 0.25
_FEWEST_STEPS, _MOST_STEPS = 2000, 8000
_MOST_NOISE = 0.4
_FEWEST_BITS, _MOST_BITS = 2, 5
_THRESHOLDS = 360
"""About this many thresholds over all the inputs are enough for the wiring to choose from."""
_PINS = 4
"""Four pins fill one cell. Five or six are no more accurate for their LUTs, and lower the clock rate."""
_MOST_GROUPS, _MOST_TABLES = 32, 2000
_ANNEALED = {"stream.length": 1, "train.steps": 4000, "train.input_noise": 0}
_ANNEALED_BITS, _ANNEALED_PER_CLASS, _ANNEALED_PER_TARGET = 8, 8, 32
"""The sizes are for tables that are too small for a search."""


def default_steps(rows: int, classes: int) -> int:
    """Return the steps to train for. More rows and more classes leave more to learn."""
    return min(_MOST_STEPS, max(_FEWEST_STEPS, int(round(10 * sqrt(rows * classes), -2))))


def default_input_noise(rows: int, inputs: int) -> float:
    """Return the input noise. It is larger where the rows are few and the inputs many."""
    return round(min(_MOST_NOISE, 1.6 * sqrt(inputs / rows)), 2)


def default_bits(graded: int) -> int:
    """Return the width of a code, where this many inputs take more than two values.

    If they are few, each must be read finely. If they are many, wide codes would need too many comparators.
    """
    if not graded:
        return _FEWEST_BITS
    return min(_MOST_BITS, max(_FEWEST_BITS, round(log2(_THRESHOLDS / graded))))


def ladder(rows: int, classes: int, length: int) -> list[int]:
    """Return the numbers of tables to try, up to the most that so many rows can train. Each doubles the last.

    They are for one trained layer, since a second is less accurate for its LUTs.
    """
    # Several ticks get about as much out of half the tables.
    most_tables = min(_MOST_TABLES, rows // 3) // (1 if length == 1 else 2)
    most_groups = min(_MOST_GROUPS, most_tables // (classes * GROUP))
    return sorted({classes * GROUP * max(1, round(most_groups / share)) for share in (1, 2, 4, 8)})


def _is_annealed(design: Design, schema: Schema) -> bool:
    """Say whether the tables are trained by coordinate descent alone."""
    return schema.task == "regress" or is_taught(design, schema.task)


def _sizes_to_try(design: Design, schema: Schema, rows: int) -> list[int]:
    if _is_annealed(design, schema):
        return [schema.outputs * (_ANNEALED_PER_CLASS if schema.labels else _ANNEALED_PER_TARGET)]
    return ladder(rows, len(schema.labels), design.stream.length or _USUAL_LENGTH)


def _refuse_for_values(design: Design) -> None:
    """Refuse what a regression's tables cannot have."""
    lacking = {
        "stream.length = 1": design.stream.length not in (None, 1),
        "ensemble.passes = 1": design.ensemble.passes > 1,
        "one layer in network.hidden": len(design.network.hidden or ()) > 1,
        "network.reloadable = false": design.network.reloadable,
    }
    for needed in (needed for needed, is_lacking in lacking.items() if is_lacking):
        raise InputError(f'table neurons need {needed} for a regression. Change that, or set network.neuron = "lanes"')


def _annealed(design: ResolvedDesign, lesson: Lesson, title: str) -> FinishedWeights:
    recipe, rng = _recipe(design, lesson.schema), np.random.default_rng([design.seed, 2])
    if design.network.tree:
        return FinishedWeights(*train_tree(lesson, recipe, rng))
    with progress.task(title, annealing.sweeps(recipe)) as advance:
        if lesson.schema.task == "regress":
            return FinishedWeights(*annealing.for_values(lesson, recipe, rng, advance))
        return FinishedWeights(*annealing.for_classes(lesson, recipe, design.ensemble.combine == "vote", rng, advance))


def _recipe(design: ResolvedDesign, schema: Schema) -> Recipe:
    network, train = TableNetwork.of(design.network), design.train
    return Recipe(
        axes_of(schema),
        network.hidden,
        network.fan_in,
        design.stream.length,
        train.steps,
        train.input_noise,
        network.reloadable,
        network.slants,
    )


def _sources(design: ResolvedDesign, codes: Codes, rng: np.random.Generator) -> tuple[Source, ...]:
    stream = design.stream
    return member_sources(stream.source, codes, design.data.bits, stream.length, design.ensemble.passes, rng)


class TableTrainer(KindTrainer):
    """Trains the bits and the wiring of lookup tables."""

    learns_its_streams = True
    most_shrinkage = 1.5  # Training drops comparators and pins, but few tables.

    def sizes(self, design: Design, schema: Schema, rows: int) -> Iterator[Changes]:
        for tables in reversed(_sizes_to_try(design, schema, rows)):
            hidden, pins = design.network.hidden or (tables,), design.network.fan_in or _PINS
            usual = {
                "stream.length": _USUAL_LENGTH,
                "stream.source": "lfsr",
                "network.slants": 0,
                "train.steps": default_steps(rows, len(schema.labels)),
                "train.input_noise": default_input_noise(rows, len(schema.inputs)),
            }
            if schema.task == "regress":
                _refuse_for_values(design)
            if _is_annealed(design, schema):
                usual |= _ANNEALED | ({"ensemble.members": 1} if design.network.tree else {})
            by_layer = np.broadcast_to(pins, len(hidden)).tolist()
            yield usual | design_file.given(design) | {"network.hidden": hidden, "network.fan_in": by_layer}

    def candidates(self, design: Design, schema: Schema, rows: Rows) -> Candidates:
        if _is_annealed(design, schema):
            return Candidates(noises=[{}], shapes=[{"data.bits": _ANNEALED_BITS}])
        bits = default_bits(graded_inputs(rows.words))
        sizes = _sizes_to_try(design, schema, len(rows))
        shapes = [{"network.hidden": (tables,), "data.bits": bits} for tables in sizes]
        # The usual noise suits smooth borders, and blurs sharp ones.
        less = {"train.input_noise": round(default_input_noise(len(rows), len(schema.inputs)) * _LESS_NOISE, 2)}
        return Candidates(noises=[{}], shapes=shapes, refinements=[less])

    def sketch(self, design: ResolvedDesign, schema: Schema) -> TableMember:
        rng, inputs = np.random.default_rng(0), len(schema.inputs)
        codes = rng.integers(1 << schema.bits, size=(64, inputs), dtype=np.uint16)
        codes[:, [each.category is not None for each in schema.inputs]] &= 1 << schema.bits - 1
        return Network(
            codes.astype(np.float32), schema.outputs, _recipe(design, schema), _sources(design, codes, rng), rng
        ).member()

    def training_bytes(self, design: ResolvedDesign, schema: Schema) -> int:
        return 0 if _is_annealed(design, schema) else member_bytes(_recipe(design, schema))

    def learn(
        self, design: ResolvedDesign, lesson: Lesson, title: str, kept: Sequence[TableMember] = ()
    ) -> FinishedWeights:
        """Train all the members. If reloadable ones are `kept`, only their bits change."""
        if _is_annealed(design, lesson.schema):
            return _annealed(design, lesson, title)
        codes, recipe = lesson.codes, _recipe(design, lesson.schema)
        positions = recipe.axes.positions(codes)

        def train(number: int, advance: Callable[[], None]) -> tuple[TableMember, tuple[Units, ...]]:
            rng = np.random.default_rng([design.seed, 2, number])
            earlier, draws = kept[number] if kept else None, lesson.draws[number]
            sources = earlier.sources if earlier else _sources(design, codes, rng)
            return train_member(
                positions, lesson.objective.of_member(number), draws, recipe, sources, rng, advance, earlier
            )

        at_once = limits.TRAINING_BYTES // member_bytes(recipe)
        members, units = zip(*side_by_side(train, len(lesson.draws), recipe.steps, title, at_once), strict=True)
        # Each member may have learned a scale of its own, but their scores are read together.
        shared = [
            replace(each[0], scale=float(np.mean([own.scale for own in each]))) for each in zip(*units, strict=True)
        ]
        return FinishedWeights(tuple(members), tuple(shared))

    def relearn(self, design: ResolvedDesign, lesson: Lesson, members: Sequence[AnyMember]) -> FinishedWeights:
        return self.learn(design, lesson, "Training the kept circuit", [TableMember.of(each) for each in members])
