"""Series of one decision tree and of XGBoost's boosted trees, with leaves that are small integers."""

import json
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from statistics import mean
from typing import Any, NamedTuple

import numpy as np
import xgboost
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.forest import circuit
from benchmarks.forest.circuit import Forest, Node, Tree
from benchmarks.forest.rows import Size, Table
from bitquorum.circuit.stages.thresholds import roundest

_LEAVES = 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512, 1024
_TREE_VALUE_BITS = 8
_DEPTHS, _ROUNDS, _MOST_NODES = (2, 3, 4, 5, 6, 8), (2, 3, 5, 8, 12, 20, 32, 50, 80), 5500
_CLASS_LEAF_BITS, _VALUE_LEAF_BITS = (2, 3), (6, 8)


class Fitted(NamedTuple):
    """A forest, and what its answer stands for in a regression."""

    forest: Forest
    offset: float = 0
    scale: float = 1


def _size(name: str, tables: list[Table], each: list[Fitted]) -> Size:
    scores = [
        table.scores(lambda words, own=own: own.offset + own.scale * own.forest.answers(words))
        for table, own in zip(tables, each, strict=True)
    ]
    count = cache(partial(circuit.cells, each[0].forest, tables[0].dataset.test.words))
    return Size(name, scores, mean(own.forest.estimate for own in each), count)


@cache
def _columns(table: Table) -> list[np.ndarray]:
    return [np.unique(column) for column in table.parts.fitting.words.T]


def _node(table: Table, number: int, least: float, low: Tree, high: Tree) -> Tree:
    """Split before the word `least`, or at a rounder one that no training row tells from it."""
    seen = _columns(table)[number]
    above = int(np.searchsorted(seen, least))
    return low if low == high else Node(number, roundest(int(seen[above - 1]) + 1, int(seen[above])), low, high)


def _one_tree(table: Table, leaves: int) -> Fitted:
    kind, rows = DecisionTreeClassifier if table.classes else DecisionTreeRegressor, table.parts.fitting
    tree = kind(max_leaf_nodes=leaves, random_state=0).fit(rows.words, rows.targets).tree_
    values = tree.value[:, 0]
    offset, scale = (0, 1) if table.classes else (values.min(), np.ptp(values) / (2**_TREE_VALUE_BITS - 1))
    answers = (
        np.unique(rows.targets)[values.argmax(axis=1)] if table.classes else ((values[:, 0] - offset) / scale).round()
    )

    def grown(at: int) -> Tree:
        if tree.children_left[at] < 0:
            return int(answers[at])
        sides = grown(tree.children_left[at]), grown(tree.children_right[at])
        return _node(table, int(tree.feature[at]), tree.threshold[at] + 0.25, *sides)

    return Fitted(Forest(table.widths, [[grown(0)]], [0]), offset, scale)


def one_tree(tables: list[Table]) -> list[Size]:
    return [_size(f"{leaves} leaves", tables, [_one_tree(table, leaves) for table in tables]) for leaves in _LEAVES]


@cache
def booster(
    table: Table, depth: int, rounds: int, unit: float = 1, centre: float = 0, step: int = 1
) -> xgboost.Booster:
    """Fewer rounds take larger steps. The words are divided by `step`, and a target less `centre` by `unit`."""
    rows, settings = (
        table.parts.fitting,
        {"max_depth": depth, "eta": min(1, 1.6 / rounds**0.5), "nthread": 1, "max_bin": 1024},
    )
    if table.classes:
        settings |= (
            {"objective": "multi:softprob", "num_class": table.classes}
            if table.classes > 2
            else {"objective": "binary:logistic"}
        )
    targets = rows.targets if table.classes else (rows.targets - centre) / unit
    start = {"base_score": 0.5 if table.classes else float(targets.mean())}
    return xgboost.train(settings | start, xgboost.DMatrix(rows.words / step, targets), rounds)


def _leaf_values(tree: dict[str, Any]) -> Iterator[float]:
    yield from (
        [tree["leaf"]] if "leaf" in tree else (value for child in tree["children"] for value in _leaf_values(child))
    )


def _quantised(table: Table, tree: dict[str, Any], as_integer: Callable[[float], int]) -> Tree:
    if "leaf" in tree:
        return as_integer(tree["leaf"])
    low, high = (_quantised(table, child, as_integer) for child in tree["children"])
    return _node(table, int(tree["split"][1:]), tree["split_condition"], low, high)


def boosted_trees(table: Table, depth: int, rounds: int, bits: int) -> Fitted:
    """Each tree gives up its least leaf to a bias, and all share one step."""
    dumped = [json.loads(each) for each in booster(table, depth, rounds).get_dump(dump_format="json")]
    leaves, sums = [list(_leaf_values(tree)) for tree in dumped], table.classes if table.classes > 2 else 1
    least, step = np.array(list(map(min, leaves))), max(map(np.ptp, leaves)) / (2**bits - 1)
    trees = [
        _quantised(table, tree, lambda value, low=low: round((value - low) / step))
        for tree, low in zip(dumped, least, strict=True)
    ]
    biases = least.reshape(-1, sums).sum(axis=0)
    forest = partial(Forest, table.widths, [trees[k::sums] for k in range(sums)])
    if sums > 1:
        return Fitted(forest(((biases - biases.min()) / step).round().astype(int).tolist()))
    if table.classes:
        return Fitted(forest([0], max(0, int(np.ceil(-biases[0] / step)))))
    rows, whole = table.parts.fitting, forest([0])
    return Fitted(whole, float(np.mean(rows.targets - step * whole.answers(rows.words))), step)


def shapes(table: Table) -> list[tuple[int, int]]:
    """List the depths and rounds of a series."""
    each = table.classes if table.classes > 2 else 1
    return [
        (depth, rounds)
        for depth, rounds in product(_DEPTHS, _ROUNDS)
        if each * rounds * 2**depth <= _MOST_NODES * (1 + (each > 10))
    ]


def boosted(tables: list[Table]) -> list[Size]:
    return [
        _size(
            f"{rounds} x depth {depth}, {bits} bits",
            tables,
            [boosted_trees(table, depth, rounds, bits) for table in tables],
        )
        for depth, rounds in shapes(tables[0])
        for bits in (_CLASS_LEAF_BITS if tables[0].classes else _VALUE_LEAF_BITS)
    ]
