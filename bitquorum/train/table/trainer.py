"""Table neurons as a kind that training can use."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.kinds import AnyMember
from bitquorum.circuit.schema import Schema
from bitquorum.circuit.source import Source
from bitquorum.circuit.table.member import TableMember
from bitquorum.circuit.task import Units
from bitquorum.data.encoding import Rows
from bitquorum.settings import design_file, limits
from bitquorum.settings.design import Design
from bitquorum.settings.network import TableNetwork
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train.kind import Candidates, Changes, FinishedWeights, KindTrainer, Lesson, refuse_regression
from bitquorum.train.table import sizes
from bitquorum.train.table.comparators import graded_inputs
from bitquorum.train.table.descent import member_bytes, train_member
from bitquorum.train.table.draws import member_sources
from bitquorum.train.table.network import Network
from bitquorum.train.table.recipe import Recipe
from bitquorum.train.threads import side_by_side

_USUAL_LENGTH = 16
_LESS_NOISE = 0.25


def _recipe(design: ResolvedDesign) -> Recipe:
    network, train = TableNetwork.of(design.network), design.train
    return Recipe(
        design.data.bits,
        network.hidden,
        network.fan_in,
        design.stream.length,
        train.steps,
        train.input_noise,
        network.reloadable,
    )


def _sources(design: ResolvedDesign, codes: NDArray[np.uint16], rng: np.random.Generator) -> tuple[Source, ...]:
    stream = design.stream
    return member_sources(stream.source, codes, design.data.bits, stream.length, design.ensemble.passes, rng)


def _ladder(design: Design, schema: Schema, rows: int) -> list[int]:
    return sizes.ladder(rows, len(schema.labels), design.stream.length or _USUAL_LENGTH)


class TableTrainer(KindTrainer):
    """Trains the bits and the wiring of lookup tables, each member by itself."""

    learns_its_streams = True
    most_shrinkage = 1.5  # Training drops comparators and pins, but few tables.

    def sizes(self, design: Design, schema: Schema, rows: int) -> Iterator[Changes]:
        refuse_regression(design, schema)
        for tables in reversed(_ladder(design, schema, rows)):
            hidden, pins = design.network.hidden or (tables,), design.network.fan_in or sizes.PINS
            usual = {
                "stream.length": _USUAL_LENGTH,
                "stream.source": "lfsr",
                "train.steps": sizes.default_steps(rows, len(schema.labels)),
                "train.input_noise": sizes.default_input_noise(rows, len(schema.inputs)),
            }
            by_layer = np.broadcast_to(pins, len(hidden)).tolist()
            yield usual | design_file.given(design) | {"network.hidden": hidden, "network.fan_in": by_layer}

    def candidates(self, design: Design, schema: Schema, rows: Rows) -> Candidates:
        bits = sizes.default_bits(graded_inputs(rows.codes))
        shapes = [{"network.hidden": (tables,), "data.bits": bits} for tables in _ladder(design, schema, len(rows))]
        # The usual noise suits smooth borders, and blurs sharp ones.
        less = {"train.input_noise": round(sizes.default_input_noise(len(rows), len(schema.inputs)) * _LESS_NOISE, 2)}
        return Candidates(noises=[{}], shapes=shapes, refinements=[less])

    def sketch(self, design: ResolvedDesign, schema: Schema) -> TableMember:
        rng, inputs = np.random.default_rng(0), len(schema.inputs)
        codes = rng.integers(1 << schema.bits, size=(64, inputs), dtype=np.uint16)
        codes[:, [each.category is not None for each in schema.inputs]] &= 1 << schema.bits - 1
        return Network(codes, len(schema.labels), _recipe(design), _sources(design, codes, rng), rng).member()

    def training_bytes(self, design: ResolvedDesign, schema: Schema) -> int:
        return member_bytes(_recipe(design), len(schema.inputs))

    def learn(
        self, design: ResolvedDesign, lesson: Lesson, title: str, kept: Sequence[TableMember] = ()
    ) -> FinishedWeights:
        """Train all the members. If reloadable ones are `kept`, only their bits change."""
        codes, recipe = lesson.codes, _recipe(design)

        def train(number: int, advance: Callable[[], None]) -> tuple[TableMember, tuple[Units, ...]]:
            rng = np.random.default_rng([design.seed, 2, number])
            earlier, draws = kept[number] if kept else None, lesson.draws[number]
            sources = earlier.sources if earlier else _sources(design, codes, rng)
            return train_member(
                codes, lesson.objective.of_member(number), draws, recipe, sources, rng, advance, earlier
            )

        at_once = limits.TRAINING_BYTES // member_bytes(recipe, codes.shape[1])
        members, units = zip(*side_by_side(train, len(lesson.draws), recipe.steps, title, at_once), strict=True)
        # Each member may have learned a scale of its own, but their scores are read together.
        shared = [
            replace(each[0], scale=float(np.mean([own.scale for own in each]))) for each in zip(*units, strict=True)
        ]
        return FinishedWeights(tuple(members), tuple(shared))

    def relearn(self, design: ResolvedDesign, lesson: Lesson, members: Sequence[AnyMember]) -> FinishedWeights:
        return self.learn(design, lesson, "Training the kept circuit", [TableMember.of(each) for each in members])
