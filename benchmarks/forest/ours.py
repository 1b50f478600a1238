"""One member of taught tables or a small tree, in many sizes. Like the peers, it has no handshake and no flag."""

from functools import cache, partial
from statistics import mean

from benchmarks.forest.rows import Size, Table
from bitquorum.circuit.trained import Trained
from bitquorum.flow.synth import packed_cells
from bitquorum.fpga.estimate import estimate
from bitquorum.model.ensemble import Model
from bitquorum.settings import design_file
from bitquorum.train.fit import fit, learn_from
from bitquorum.train.teaching.teacher import OwnTargets

_ALONE = {"network.neuron": "table", "ensemble.members": 1, "stream.length": 1, "fpga.backpressure": False}
_EACH = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512
_FEWEST_TABLES, _MOST_TABLES = 8, 1300
_LEAVES = 4, 6, 8, 12, 16, 24, 32


def _answers(trained: Trained, words):
    answers = Model(trained.ensemble).answer(words)
    return answers.class_ if trained.encoding.labels else trained.task.value(answers.median)


def series(tables: list[Table]) -> list[Size]:
    outputs, courses, sizes = max(1, tables[0].classes), [OwnTargets() for _ in tables], []
    settings = _ALONE | ({"ensemble.review_share": 0} if tables[0].classes else {})
    counts = (each * outputs for each in _EACH if _FEWEST_TABLES <= each * outputs <= _MOST_TABLES)
    for count, kind in [*((each, "tables") for each in counts), *((each, "leaves") for each in _LEAVES)]:
        trained = []
        for table, course in zip(tables, courses, strict=True):
            design = design_file.changed(
                table.design, settings | {"network.hidden": [count], "network.tree": kind == "leaves"}
            )
            trained.append(fit(design, table.dataset.schema, table.dataset.train, partial(learn_from, course)).trained)
        scores = [table.scores(partial(_answers, own)) for table, own in zip(tables, trained, strict=True)]
        cells = mean(estimate(own.ensemble, own.design.fpga.part).cells for own in trained)
        sizes.append(Size(f"{count} {kind}", scores, cells, cache(partial(packed_cells, trained[0]))))
    return sizes
