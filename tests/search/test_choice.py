from types import SimpleNamespace

import numpy as np
import pytest

from bitquorum.search.choice import Rule, front
from bitquorum.search.trials import Size
from bitquorum.settings.goals import Goals


def trial(cells, loss, interval=1):
    """The standard error of the difference between two of these is about 0.004."""
    noise = np.random.default_rng(cells).normal(0, 0.09, 1000)
    return SimpleNamespace(
        size=Size(cells, interval, interval + 9),
        losses=loss + noise - noise.mean(),
        loss=loss,
        score=1 - loss,
        cells=cells,
    )


QUICK = [trial(100, 0.2), trial(200, 0.11), trial(400, 0.102), trial(800, 0.1)]


def picked(trials, **goals):
    return Rule(Goals(**goals), goals.get("max_luts", 30_000), True).pick(trials).cells


@pytest.mark.parametrize(
    ("goals", "cells"),
    [
        ({}, 400),
        ({"max_luts": 399}, 200),
        ({"min_accuracy": 0.85}, 200),
        ({"min_accuracy": 0.85, "max_luts": 9000}, 200),
    ],
    ids=str,
)
def test_the_fewest_cells_that_are_good_enough_win(goals, cells):
    assert picked(QUICK, **goals) == cells


def test_a_slow_design_wins_only_if_it_is_clearly_more_accurate_and_allowed():
    assert picked([*QUICK, trial(50, 0.094, 257)]) == 400
    assert picked([*QUICK, trial(5000, 0.08, 257)]) == 5000
    assert picked([*QUICK, trial(5000, 0.08, 257)], max_interval=256) == 400
    assert picked([*QUICK, trial(5000, 0.08, 257)], max_clocks=265) == 400


def test_a_few_ticks_count_as_quick():
    assert picked([*QUICK, trial(300, 0.101, 17)]) == 300


def test_the_nearest_design_stands_in_where_none_meets_the_goals():
    assert (picked(QUICK, max_luts=20), picked(QUICK, min_accuracy=0.99)) == (100, 800)


def test_the_front_leaves_out_what_is_beaten_in_every_way():
    trials = [trial(150, 0.3), *QUICK, trial(90, 0.25, 17), trial(900, 0.1, 17)]
    assert [each.cells for each in front(trials)] == [90, 100, 200, 400, 800]
