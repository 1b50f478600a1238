from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from bitquorum.model.member import Runs
from bitquorum.model.table.member import TableMembers
from bitquorum.train.objective import Objective
from bitquorum.train.table.axes import Axes
from bitquorum.train.table.comparators import member_sources
from bitquorum.train.table.descent import train_member
from bitquorum.train.table.network import Recipe
from bitquorum.train.tasks.loss import CrossEntropy

RECIPE = Recipe(Axes(3, 10), tables=(24,), pins=(4,), length=1, steps=300, input_noise=0.05)
CODES = np.random.default_rng(0).integers(8, size=(900, 10)).astype(np.uint16)
# No sum of single inputs tells these classes apart, and seven of the inputs are noise.
TARGETS = np.where(CODES[:, 7] > 5, 2, (CODES[:, 1] > 3) ^ (CODES[:, 4] > 3))
KNOWN = np.arange(600)


def taught(recipe, wanted, loss, seed=0, codes=CODES, draws=KNOWN, advance=lambda: None):
    rng, recipe = np.random.default_rng(seed), replace(recipe, axes=replace(recipe.axes, inputs=codes.shape[1]))
    sources = member_sources("lfsr", codes, recipe.axes.bits, recipe.length, 1, rng)
    return train_member(codes, Objective(wanted.astype(np.float32), loss, 0), draws, recipe, sources, rng, advance)


def trained(recipe, seed=0, codes=CODES, targets=TARGETS, classes=3, **options):
    return taught(recipe, np.eye(classes)[targets], CrossEntropy(1, 0), seed, codes, **options)[0]


def rates(member, length, codes):
    return TableMembers([member]).scores(codes, Runs.of([member], 1, length))[:, 0] / length


def answers(member, length, codes):
    return rates(member, length, codes).argmax(axis=1)


@pytest.mark.parametrize(
    "changes",
    [{}, {"length": 4}, {"length": 40}, {"tables": (32, 12), "pins": (4, 3)}],
    ids=["one tick", "four ticks", "a long stream", "two layers"],
)
def test_a_member_learns_an_exclusive_or_among_useless_inputs(changes):
    recipe = replace(RECIPE, **changes)
    assert (answers(trained(recipe), recipe.length, CODES[600:]) == TARGETS[600:]).mean() > 0.95


def test_a_member_approaches_a_teachers_probabilities_which_its_labels_alone_do_not_teach():
    recipe = replace(RECIPE, tables=(96,))
    teacher = np.array([[0.6, 0.3, 0.1], [0.1, 0.5, 0.4], [0.25, 0.05, 0.7]])[TARGETS]

    def distance(wanted):
        member, (units,) = taught(recipe, wanted, CrossEntropy(1, 0))
        return np.abs(softmax(units.scale * rates(member, 1, CODES[600:]), axis=1) - teacher[600:]).mean()

    # One count is worth 0.6 of a logit here, so a probability moves in steps of up to 0.15.
    assert distance(teacher) < 0.1
    assert distance(np.eye(3)[teacher.argmax(axis=1)]) > 0.2


def test_the_seed_decides_the_member():
    recipe = replace(RECIPE, steps=40, length=4)
    assert trained(recipe, 1) == trained(recipe, 1) != trained(recipe, 2)


def test_rows_that_are_not_drawn_have_no_effect():
    recipe = replace(RECIPE, steps=40)
    assert trained(recipe) == trained(recipe, codes=CODES[:600], targets=TARGETS[:600])


def test_each_step_is_reported():
    steps = []
    trained(replace(RECIPE, steps=7), advance=lambda: steps.append(1))
    assert len(steps) == 7


@pytest.mark.parametrize("length", [1, 8])
def test_constant_inputs_give_the_commonest_class_though_other_classes_have_no_rows(length):
    codes, targets = np.zeros((20, 2), np.uint16), np.array([2] * 16 + [0] * 4)
    member = trained(replace(RECIPE, length=length), codes=codes, targets=targets, classes=4, draws=np.arange(20))
    assert set(answers(member, length, codes)) == {2}


@pytest.mark.parametrize("length", [1, 16])
def test_a_class_that_an_input_of_two_values_rules_out_is_never_answered(length):
    rng = np.random.default_rng(1)
    is_on = rng.random(600) < 0.55
    codes = np.stack([31 * is_on, rng.integers(32, size=600)], axis=1).astype(np.uint16)
    targets = np.where(is_on, 0, rng.integers(1, 3, size=600))
    recipe = replace(RECIPE, axes=Axes(5, 10), length=length, input_noise=0.15)
    for seed in range(3):
        member = trained(recipe, seed, codes, targets)
        np.testing.assert_array_equal(answers(member, length, codes) == 0, is_on)


def test_a_later_class_that_is_likelier_does_not_lose_by_a_tie():
    codes, targets = np.zeros((600, 2), np.uint16), (np.arange(600) % 3 < 2).astype(np.intp)
    recipe = replace(RECIPE, tables=(8,))
    # The best lead is 0.9 of a count, so one seed in thirty still ends in a tie. Most would if the loss ignored ties.
    assert sum(answers(trained(recipe, seed, codes, targets, 2), 1, codes[:1])[0] for seed in range(12)) >= 10
